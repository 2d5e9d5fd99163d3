import type { Agent } from "./agent.ts";
import { type Ci, judgeCi } from "./checks.ts";
import type { Context } from "./context.ts";
import { type Discussion, discussionsOf, type FeedbackFacts } from "./feedback.ts";
import { blockersOf, isAccepted, type ReadyOverride } from "./readiness.ts";
import type { Blocker, Party } from "./reason.ts";
import type { ReviewStatus } from "./review-status.ts";

export interface Turn {
  who: Party;
  since: number;
}

/** What the last judgement came to. */
export interface Outcome {
  /** The head that was ready, if it was. */
  readySha?: string;
  turn: Turn;
}

export interface Facts extends FeedbackFacts {
  context: Context;
  reviewStatus: ReviewStatus;
  override?: ReadyOverride;
  /** The agent whose monitor will try to merge this head once it is ready. */
  merger?: Agent;
  last?: Outcome;
  /** Whether a hint is waiting for its read. */
  stale: boolean;
  now: number;
}

/** One judgement of a pull request. Tools, reports, the label and the dashboard all show this. */
export interface Evaluation extends Facts {
  ci: Ci;
  discussions: Discussion[];
  /** What stands in the way, less what `mark_ready` accepted. */
  blockers: Blocker[];
  accepted: Blocker[];
  ready: boolean;
  /** Ready, or ready a moment ago with nothing against it but mergeability being worked out anew. */
  staysReady: boolean;
  turn: Turn;
  next: string;
}

const AFTER_READY = {
  armed: "Wait. It will be merged automatically, or a report will say why not.",
  unarmed: "Wait for a person to review or merge it.",
};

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

export function evaluate(facts: Facts): Evaluation {
  const { pull, context, reviewStatus, last } = facts;
  const ci = judgeCi(pull, context);
  const discussions = discussionsOf(facts);
  const wasReady = last?.readySha === pull.headSha;

  const all = blockersOf({ ...facts, ci, discussions, reviewBlockers: reviewStatus.blockers });
  const accepted = isAccepted(all, facts) ? all.filter(({ keys }) => keys.length > 0) : [];
  const blockers = all.filter((blocker) => !accepted.includes(blocker));
  if (blockers.length === 0 && context.rules.postponed) blockers.push(rulesUnknown);
  if (blockers.length === 0 && facts.stale && !wasReady) blockers.push(unconfirmed);

  const ready = blockers.length === 0;
  const staysReady = ready || (wasReady && blockers.every(({ code }) => code === "mergeability-unknown"));
  const first = staysReady ? undefined : blockers[0];
  const who = first?.who ?? "person";
  const since = last ? facts.now : Math.min(pull.updatedAt, facts.now);

  return {
    ...facts,
    ci,
    discussions,
    blockers,
    accepted,
    ready,
    staysReady,
    turn: last?.turn.who === who ? last.turn : { who, since },
    next: first?.next ?? (facts.merger ? AFTER_READY.armed : AFTER_READY.unarmed),
  };
}

export function outcomeOf({ staysReady, pull, turn }: Evaluation): Outcome {
  return { readySha: staysReady ? pull.headSha : undefined, turn };
}
