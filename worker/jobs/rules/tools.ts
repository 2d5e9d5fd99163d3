import type { JobKind } from "../contract.ts";

/** By a tool's name: all of it, or these of its actions. */
type Allowed = Record<string, "all" | string[]>;

const READS: Allowed = {
  pr_status: "all",
  pr_brief: "all",
  github_pull: ["get", "comments", "threads", "diff", "file", "checks"],
  github_build: ["log", "problems", "tests"],
};

/** All that a job's token may call. A tool that is added to Pullwire is closed to jobs until it is listed here. */
export const JOB_TOOLS: Record<JobKind, Allowed> = {
  review: { ...READS, review_claim: "all", review_complete: "all", review_enrich: "all", pr_watch: "all" },
  fix: { ...READS, pr_monitor: ["feedback", "reply", "rerun"], pr_stabilize: "all", pr_create_followup: "all" },
};
