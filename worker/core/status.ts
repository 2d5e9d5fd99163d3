import type { CiState } from "./checks.ts";
import type { Evaluation, Turn } from "./evaluation.ts";
import type { QueuePlace } from "./merge-queue.ts";
import type { Capacity, Named } from "./people.ts";
import type { Party, Reason } from "./reason.ts";
import { pullName } from "./reference.ts";
import type { Mergeable } from "./snapshot.ts";
import { type StackPlace, stackPlaceOf } from "./stack.ts";
import { shortSha } from "./text.ts";
import { iso } from "./time.ts";

export interface ShownTurn {
  who: Party;
  since: string;
  /** On a person's turn: the logins of those who can act, with a team as `owner/slug`, and why it is them. */
  people?: string[];
  why?: Capacity;
}

export function showTurn({ turn, named }: { turn: Turn; named?: Named }): ShownTurn {
  return { who: turn.who, since: iso(turn.since), people: named?.people.map(({ login }) => login), why: named?.why };
}

export interface Status {
  pr: string;
  ready: boolean;
  ci: CiState;
  mergeable: Mergeable;
  headSha: string;
  blockers: Reason[];
  turn: ShownTurn;
  next: string;
  /** Set while it waits in the merge queue. */
  queue?: QueuePlace;
  stack?: StackPlace;
  asOf: string;
  /** Set where this may be out of date, and says why. */
  stale?: string;
  policyError?: string;
}

export function reasonsOf(blockers: readonly Reason[]): Reason[] {
  return blockers.map(({ code, detail }) => ({ code, detail }));
}

/** `askedSha` is the head that the caller meant. Another head's readiness is no answer to that. */
export function statusOf(evaluation: Evaluation, stale?: string, askedSha?: string): Status {
  const { pull } = evaluation;
  const otherHead = askedSha !== undefined && !pull.headSha.startsWith(askedSha);
  const mismatch: Reason[] = otherHead
    ? [{ code: "other-head", detail: `the head is ${shortSha(pull.headSha)}, not ${shortSha(askedSha)}` }]
    : [];

  return {
    pr: pullName(pull),
    ready: evaluation.ready && !otherHead,
    ci: evaluation.ci.state,
    mergeable: pull.mergeable,
    headSha: pull.headSha,
    blockers: [...mismatch, ...reasonsOf(evaluation.blockers)],
    turn: showTurn(evaluation),
    next: otherHead ? "Check that your push went through, or fetch the newer head." : evaluation.next,
    stack: stackPlaceOf(evaluation),
    asOf: iso(pull.readAt),
    stale,
    policyError: evaluation.context.policyError,
  };
}
