import type { Evaluation } from "../../core/evaluation.ts";
import { ownerOfWork, ownersOfReview } from "../../core/people.ts";
import { rowOf } from "../../core/row.ts";
import { type Stall, stallChangesAt, stallOf } from "../../core/stall.ts";
import { list } from "../../core/text.ts";
import { type Addressee, addressees, type Need } from "./need.ts";

/** Work on a pull request that will not go on without a person: a stall, or a job that has been given up. */
export type Halt = Pick<Need, "cause" | "kind" | "people" | "since" | "what" | "stall" | "jobId">;

export function agentsWorkOn({ monitors, reviewStatus }: Evaluation): boolean {
  const { claims, waitingOn, lapsedAt, people } = reviewStatus;

  return [monitors, claims, waitingOn, people?.requesters ?? []].some(({ length }) => length > 0) || Boolean(lapsedAt);
}

export function isOfReview(code: Stall["code"] | undefined): boolean {
  return code === "unclaimed" || code === "claim-lapsed";
}

function describe({ code, detail }: Stall, { reviewStatus }: Evaluation): string {
  if (code === "unclaimed") return `Nobody claimed the review asked of ${list(reviewStatus.waitingOn)}`;
  if (code === "claim-lapsed") return "The reviewing agent stopped, and its claim lapsed";
  if (code === "feedback-ignored") return "Its agent has not dealt with the feedback";

  return code === "rounds-spent" ? `${detail}, and findings still block it` : detail;
}

/** A review can be rescued from both sides: by starting the reviewer's agent, or by asking another. */
function whoCanRescue({ code }: Stall, evaluation: Evaluation): Addressee[] {
  const reviewers = isOfReview(code) ? ownersOfReview(evaluation) : undefined;
  const owner = ownerOfWork(evaluation);

  // A bot's pull request that fails, with no agent on it, is not worth every maintainer's attention.
  const isWanted = owner.why !== "maintainer" || (agentsWorkOn(evaluation) && !reviewers);
  const all = [...(reviewers ? addressees(reviewers) : []), ...(isWanted ? addressees(owner) : [])];
  return all.filter(({ userId }, index) => all.findIndex((other) => other.userId === userId) === index);
}

/** `changesAt` is when time alone next changes the answer. */
export function haltOf(evaluation: Evaluation): { halt?: Halt; changesAt?: number } {
  const { pull, now, askedAgainAt = 0 } = evaluation;
  if (pull.state !== "open" || evaluation.queued) return {};

  const row = rowOf(evaluation, { attended: true, failing: [] });
  const stall = stallOf(row, now);
  const halt: Halt | undefined = stall && {
    cause: `${stall.code} ${pull.headSha} ${askedAgainAt}`,
    kind: stall.code === "rounds-spent" ? "review-limit" : "stall",
    people: whoCanRescue(stall, evaluation),
    since: stall.since,
    what: describe(stall, evaluation),
    stall: stall.code,
  };

  return { halt, changesAt: stallChangesAt(row, now) };
}
