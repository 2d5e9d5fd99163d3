import { z } from "zod";

export type TimelineKind =
  // What GitHub shows
  | ("opened" | "head" | "ci-passed" | "ci-failed" | "conflict" | "commented" | "reviewed" | "closed" | "merged")
  | "reopened"
  // Monitors
  | ("ready" | "monitor-started" | "monitor-stopped" | "replied" | "mark-accepted" | "mark-held")
  // CI
  | ("ci-rerun" | "flaked")
  // Reviews
  | ("self-review" | "review-requested" | "review-claimed" | "review-released" | "review-lapsed" | "review-abandoned")
  | ("review-completed" | "review-second-opinion" | "follow-up" | "own-review" | "same-diff")
  // Merging
  | ("proposed" | "branch-updated" | "upgrade-approved" | "auto-merge-armed" | "auto-merge-refused")
  | ("merged-by-gate" | "enqueued" | "dequeued" | "retargeted")
  // Jobs
  | ("job-started" | "job-ended" | "job-dispatched" | "job-stuck" | "job-retried")
  // People
  | ("stalled" | "asked-again" | "review-decided")
  // Toolsets
  | ("edited" | "resolved");

/** One line of a pull request's timeline, and one point in the team's activity. */
export const timelineEventSchema = z.object({
  id: z.string(),
  at: z.number(),
  kind: z.custom<TimelineKind>((kind) => typeof kind === "string"),
  /** A login, or `login/agent`. */
  by: z.string().optional(),
  /** A short sentence in our own words. */
  detail: z.string(),
  /** Figures and evidence that depend on the kind. */
  data: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])).optional(),
});
export type TimelineEvent = z.infer<typeof timelineEventSchema>;
