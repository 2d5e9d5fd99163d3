import { currentChecks } from "../../core/checks.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import type { QueuePlace } from "../../core/merge-queue.ts";
import { nameFor } from "../../core/people.ts";
import type { Blocker } from "../../core/reason.ts";
import { type ObjectHealth, rowOf } from "../../core/row.ts";
import type { Check, CheckState, Snapshot } from "../../core/snapshot.ts";
import type { TimelineEvent } from "../../core/timeline-event.ts";
import { inspect, type MergeCheckResult } from "../../merge/rules/index.ts";
import { historyOf, type PastRound, type ReviewRecords } from "../../review/rules/index.ts";
import { type BoardPull, boardPullOf, entryOf } from "./entry.ts";

type Obstacle = Pick<Blocker, "code" | "detail" | "who" | "next"> & { people?: string[] };

export interface PullDetail extends Omit<BoardPull, "blockers"> {
  status: Snapshot["state"];
  /** Markdown, cut as every body of a snapshot is. */
  description: string;
  changedFiles: number;
  queue?: QueuePlace;
  blockers: Obstacle[];
  /** What `mark_ready` accepted. */
  accepted: Obstacle[];
  policyError?: string;
  /** Failed ones first. */
  checks: Pick<Check, "name" | "state" | "url">[];
  /** A dry run of the checks that every merge must pass. */
  gate: MergeCheckResult[];
  rounds: PastRound[];
  /** Newest first. */
  timeline: TimelineEvent[];
}

interface Sources {
  evaluation: Evaluation;
  health: ObjectHealth;
  review: ReviewRecords;
  events: TimelineEvent[];
  queue?: QueuePlace;
}

const CHECK_ORDER: CheckState[] = ["failed", "awaiting-approval", "pending", "passed", "skipped"];

const REVIEW_WORDS = {
  approved: "Approved",
  "changes-requested": "Requested changes",
  commented: "Reviewed",
  dismissed: "Gave a review that was dismissed",
};

function obstacleOf({ code, detail, who, next, role }: Blocker, evaluation: Evaluation): Obstacle {
  const people = who === "person" ? nameFor(evaluation, role).people.map(({ login }) => login) : undefined;

  return { code, detail, who, next, people };
}

/** Whoever posts a check chooses its link, so only web addresses are passed on. */
function checksOf({ checks }: Snapshot): PullDetail["checks"] {
  return currentChecks(checks)
    .map(({ name, state, url }) => ({ name, state, url: url && /^https?:\/\//i.test(url) ? url : undefined }))
    .sort((left, right) => CHECK_ORDER.indexOf(left.state) - CHECK_ORDER.indexOf(right.state));
}

/** What people did on GitHub itself. Our own timeline has what was done through us. */
function doneOnGitHub({ createdAt, author, reviews, comments }: Snapshot): TimelineEvent[] {
  const written = [
    ...reviews
      .filter(({ state, body }) => state !== "commented" || body)
      .map((entry) => ({ entry, kind: "reviewed" as const, detail: REVIEW_WORDS[entry.state] })),
    ...comments.map((entry) => ({ entry, kind: "commented" as const, detail: "Commented" })),
  ];

  return [
    { id: "opened", at: createdAt, kind: "opened", by: author.login, detail: "Opened it" },
    ...written
      .filter(({ entry }) => !entry.writeId)
      .map(({ entry, ...line }) => ({ ...line, id: entry.id, at: entry.createdAt, by: entry.author.login })),
  ];
}

export function detailOf({ evaluation, health, review, events, queue }: Sources): PullDetail {
  const { pull } = evaluation;
  const timeline = [...doneOnGitHub(pull), ...events].sort((left, right) => left.at - right.at);

  return {
    ...boardPullOf(entryOf(rowOf(evaluation, health), evaluation.now, queue)),
    queue,
    status: pull.state,
    description: pull.body,
    changedFiles: pull.changedFiles,
    blockers: evaluation.staysReady ? [] : evaluation.blockers.map((blocker) => obstacleOf(blocker, evaluation)),
    accepted: evaluation.accepted.map((blocker) => obstacleOf(blocker, evaluation)),
    policyError: evaluation.context.policyError,
    checks: checksOf(pull),
    gate: inspect(evaluation),
    rounds: historyOf(review),
    timeline: timeline.reverse(),
  };
}
