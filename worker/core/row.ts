import { agentName } from "./agent.ts";
import type { CiState } from "./checks.ts";
import type { Evaluation, JobStatus, ReviewStatus, Turn } from "./evaluation.ts";
import { pick } from "./lists.ts";
import type { Named } from "./people.ts";
import type { Reason } from "./reason.ts";
import type { Snapshot } from "./snapshot.ts";
import { type StackPlace, stackPlaceOf } from "./stack.ts";
import { reasonsOf } from "./status.ts";
import type { UpgradeStatus } from "./upgrade-status.ts";

/** Raise it when `Row` changes. The index is then dropped, and filled again. */
export const ROW_VERSION = 0;

/** How the object that keeps a pull request is doing. */
export interface ObjectHealth {
  attended: boolean;
  /** Why the last read failed, or was put off. */
  stale?: string;
  /** Background writes that keep failing. */
  failing: string[];
}

/** The fields of a snapshot that the board shows as they are. */
export const SHOWN = ["number", "title", "url", "draft", "labels", "additions", "deletions", "mergeable"] as const;
export const REFS = ["headSha", "headRef", "headRepo", "baseRef"] as const;

const COPIED = [...SHOWN, ...REFS, "repo", "nodeId", "author", "createdAt", "updatedAt", "readAt"] as const;

/** What the index holds of an open pull request: enough for lists and the sweep, with no call to its object. */
export interface Row extends ObjectHealth, Pick<Snapshot, (typeof COPIED)[number]> {
  stack?: StackPlace;
  ready: boolean;
  ci: CiState;
  blockers: Reason[];
  hold?: Reason;
  /** The agent whose monitor will merge it once it is ready. */
  autoMerge?: string;
  turn: Turn;
  named?: Named;
  /** Since when the first blocker has stood on this head. */
  blockedSince?: number;
  askedAgainAt?: number;
  next: string;
  monitors: string[];
  /** The users whose agents those are. */
  monitorUsers?: number[];
  review: Omit<ReviewStatus, "blockers" | "people">;
  jobs?: JobStatus;
  upgrade?: UpgradeStatus;
  stallMinutes?: number;
  /** Empty after a write of ours. If that were undone, GitHub could match the old one, and the sweep would not look. */
  fingerprint: string;
  /**
   * Set while a check runs that does not count, since the fingerprint then hides the end of those that do, and while
   * GitHub's merge queue may make a commit that needs `pullwire/gate`.
   */
  progress?: string;
}

export function rowOf(evaluation: Evaluation, health: ObjectHealth): Row {
  const { pull, staysReady } = evaluation;
  const { blockers: _blockers, people: _people, ...review } = evaluation.reviewStatus;

  return {
    ...health,
    ...pick(pull, COPIED),
    stack: stackPlaceOf(evaluation),
    ready: staysReady,
    ci: evaluation.ci.state,
    blockers: staysReady ? [] : reasonsOf(evaluation.blockers),
    hold: evaluation.hold,
    autoMerge: evaluation.merger && agentName(evaluation.merger),
    turn: evaluation.turn,
    named: evaluation.named,
    blockedSince: evaluation.wait.since,
    askedAgainAt: evaluation.askedAgainAt,
    next: evaluation.next,
    monitors: evaluation.monitors.map(({ agent }) => agentName(agent)),
    monitorUsers: evaluation.monitors.map(({ agent }) => agent.userId),
    review,
    jobs: evaluation.jobs,
    upgrade: evaluation.upgrade,
    stallMinutes: evaluation.context.policy.stallMinutes,
    fingerprint: pull.edited ? "" : pull.fingerprint,
    progress: evaluation.ci.runningIgnored || (pull.inQueue && evaluation.policy.gateCheck) ? pull.progress : undefined,
  };
}
