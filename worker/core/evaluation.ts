import { z } from "zod";
import type { Agent, JobGrant } from "./agent.ts";
import { type Ci, evaluateCi } from "./checks.ts";
import type { Context } from "./context.ts";
import type { Diagnoses } from "./diagnosis.ts";
import { type Discussion, discussionsOf, type FeedbackFacts } from "./feedback.ts";
import type { QueueExit } from "./merge-queue.ts";
import { type Named, nameFor, type Person, type ReviewPeople, withNames } from "./people.ts";
import { blockersOf, hasBrief, isAccepted, type ReadyOverride } from "./readiness.ts";
import { type Blocker, PARTIES, type Reason } from "./reason.ts";
import { approvalsOf } from "./snapshot.ts";
import { type Layer, parentOf } from "./stack.ts";
import { type UpgradeStatus, unmonitoredUpgrade, upgradeTurn } from "./upgrade-status.ts";

export type Role = "anchor" | "enricher";

/** The state of agent review on a pull request, as far as the other rules need to know. */
export interface ReviewStatus {
  /** A request under a day old, a claim, blocking findings, spent rounds, and lost or missing approvals. */
  blockers: Blocker[];
  /** The logins that are asked to review, or `login/agent` where one agent is meant. Requests of any age count. */
  waitingOn: string[];
  /** Who was asked and has left, until another reviewer takes over. */
  abandonedBy?: string[];
  /** Live claims only. One that is `waiting` for the primary review does not lapse, whatever its time says. */
  claims: { agent: string; role: Role; at: number; expiresAt: number; waiting?: true }[];
  /** When the oldest unanswered request was made. */
  requestedAt?: number;
  /** Set where no request expects an agent, though one may take it. */
  awaitsPeople?: true;
  /** When a claim lapsed, if nobody has claimed or reviewed since. */
  lapsedAt?: number;
  /** The agents that cannot review it, because they self-reviewed it. */
  selfReviewers?: string[];
  /** Why `require.humanApproval` stops a merge. It is ready for that person all the same. */
  needsPerson?: Reason;
  people?: ReviewPeople;
}

/** The jobs that an agent is at work on, and those that have reached a limit and wait for a person. */
export interface JobStatus {
  running: JobGrant["kind"][];
  /** Set between a failed try and the next: when a runner should have begun that. */
  retryBy?: number;
  stuck: { id: string; kind: JobGrant["kind"]; detail: string; since: number }[];
}

const turnSchema = z.object({ who: z.enum(PARTIES), since: z.number() });
export type Turn = z.infer<typeof turnSchema>;

/** How long the first blocker has stood on this head. A turn can outlast several. */
const waitSchema = z.object({ key: z.string(), since: z.number() });

/** What is kept of the last evaluation. */
export const outcomeSchema = z.object({
  /** The head that was ready, if it was. */
  readySha: z.string().optional(),
  turn: turnSchema,
  wait: waitSchema.optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

export interface Facts extends FeedbackFacts {
  context: Context;
  reviewStatus: ReviewStatus;
  diagnoses?: Diagnoses;
  override?: ReadyOverride;
  /** The agent whose monitor will try to merge this head once it is ready. */
  merger?: Agent;
  /** The label or title that keeps it from being merged. It can be ready for review all the same. */
  hold?: Reason;
  /** Whether it waits in Pullwire's merge queue. */
  queued?: boolean;
  lastExit?: QueueExit;
  jobs?: JobStatus;
  upgrade?: UpgradeStatus;
  layer?: Layer;
  /** The open pull requests that are stacked on it. */
  children?: number[];
  last?: Outcome;
  maintainers?: Person[];
  /** When a person last had the agents called again, which gives them their time anew. */
  askedAgainAt?: number;
  /** Whether a hint is waiting for its read. */
  stale: boolean;
  now: number;
}

/** The state of a pull request at one moment. Tools, reports, the label and the dashboard all show this. */
export interface Evaluation extends Facts {
  ci: Ci;
  discussions: Discussion[];
  /** What stands in the way, less what `mark_ready` accepted. */
  blockers: Blocker[];
  accepted: Blocker[];
  ready: boolean;
  /** Ready, or ready a moment ago with nothing against it but mergeability being worked out anew, or a restack. */
  staysReady: boolean;
  turn: Turn;
  wait: z.infer<typeof waitSchema>;
  /** Who is meant, on a person's turn, and in which role. */
  named?: Named & Pick<Blocker, "role">;
  next: string;
}

const AFTER_READY = {
  queued: { who: "ci", next: "Wait. It is in the merge queue, and a report will say how that ends." },
  autoMerge: { who: "ci", next: "Wait. It will be merged automatically, or a report will say why not." },
  manual: { who: "person", next: "Wait for a person to review or merge it." },
} as const;

const unconfirmed: Blocker = {
  code: "unconfirmed",
  detail: "something changed on GitHub that has not been read yet",
  who: "ci",
  next: "Wait for GitHub.",
  keys: [],
};

const rulesUnknown: Blocker = {
  code: "rules-unknown",
  detail: "GitHub's rate limit has kept the base branch's rules from being read, and they may require more checks",
  who: "ci",
  next: "Wait. They are read when the limit ends, within the hour.",
  keys: [],
};

function lacksApprovals({ pull, context, reviewStatus }: Facts): boolean {
  if (reviewStatus.needsPerson?.code === "human-approval") return true;

  return pull.reviewDecision === "review-required" || approvalsOf(pull).length < context.rules.approvals;
}

/** The step while a job does the author's work. A second agent at it would only have its push refused. */
export function stepDuringFix({ jobs }: Facts, { who }: Pick<Turn, "who">): string | undefined {
  return who === "author" && jobs?.running.includes("fix")
    ? "A job is fixing it. Leave that to it, and pull before you push."
    : undefined;
}

/** A job's own agent is the one to do the work. It may not rebase, so it meets a merged parent as a plain conflict. */
export function seenBy(job: JobGrant | undefined, evaluation: Evaluation): Evaluation {
  const isOwnFix = job?.kind === "fix" && stepDuringFix(evaluation, evaluation.turn);

  return isOwnFix ? evaluate({ ...evaluation, jobs: undefined, layer: undefined }) : evaluation;
}

export function evaluate(facts: Facts): Evaluation {
  const { pull, context, reviewStatus, last } = facts;
  const ci = evaluateCi(pull, context, facts.diagnoses);
  const discussions = discussionsOf(facts);
  const wasReady = last?.readySha === pull.headSha;

  const all = blockersOf({ ...facts, ci, discussions, reviewBlockers: reviewStatus.blockers });
  const accepted = isAccepted(all, facts) ? all.filter(({ keys }) => keys.length > 0) : [];
  const blockers = all.filter((blocker) => !accepted.includes(blocker));
  if (blockers.length === 0 && context.rules.postponed) blockers.push(rulesUnknown);
  if (blockers.length === 0 && facts.stale && !wasReady) blockers.push(unconfirmed);

  const ready = blockers.length === 0;
  const staysReady =
    ready || (wasReady && blockers.every(({ code }) => code === "mergeability-unknown" || code === "restacking"));
  const afterReady = AFTER_READY[facts.queued || pull.inQueue ? "queued" : facts.merger ? "autoMerge" : "manual"];
  const first = staysReady ? undefined : blockers[0];
  const upgrade = unmonitoredUpgrade(facts);
  const step = (upgrade && upgradeTurn(upgrade)) ?? first ?? afterReady;
  const { who } = step;
  const briefed = step === first && hasBrief(first) ? `Call pr_brief. ${step.next}` : step.next;
  const next = stepDuringFix(facts, step) ?? briefed;
  const since = last ? facts.now : Math.min(pull.updatedAt, facts.now);
  const turn = last?.turn.who === who ? last.turn : { who, since };

  const key = `${pull.headSha} ${first?.code} ${ci.state}`;
  const sameWait = last?.wait?.key === key && last.turn.who === who ? last.wait : undefined;
  const wait = sameWait ?? { key, since: last?.wait ? since : turn.since };

  const role = first || upgrade ? first?.role : lacksApprovals(facts) ? "approver" : undefined;
  const named = who === "person" ? { ...nameFor(facts, role), role } : undefined;
  const advice = named ? withNames(next, named, role) : next;
  const parent = parentOf(facts);

  return {
    ...facts,
    ci,
    discussions,
    blockers,
    accepted,
    ready,
    staysReady,
    turn,
    wait,
    named,
    next: parent ? `${advice} It is stacked on #${parent}, which must merge first.` : advice,
  };
}

export function outcomeOf({ staysReady, pull, turn, wait }: Evaluation): Outcome {
  return { readySha: staysReady ? pull.headSha : undefined, turn, wait };
}
