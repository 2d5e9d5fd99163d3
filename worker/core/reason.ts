import type { Agent } from "./agent.ts";
import type { ReasonCode } from "./reason-codes.ts";

/** Why a decision came out as it did: `code` is for programs, `detail` for people and models. */
export interface Reason {
  code: ReasonCode;
  detail: string;
}

export interface Refusal {
  status: "refused";
  reasons: Reason[];
}

export function refused(...reasons: Reason[]): Refusal {
  return { status: "refused", reasons };
}

/** Gives nothing where no check found anything. */
export function refusal(...found: (Reason | undefined)[]): Refusal | undefined {
  const reasons = found.filter((reason) => reason !== undefined);

  return reasons.length > 0 ? refused(...reasons) : undefined;
}

export function given(reasons: (Reason | false | undefined)[]): Reason[] {
  return reasons.flatMap((reason) => reason || []);
}

export type Party = "author" | "reviewer" | "ci" | "person" | "nobody";

/** One reason why a pull request is not ready. */
export interface Blocker extends Reason {
  /** Who must act to clear it, and how. */
  who: Party;
  next: string;
  /** Names the facts behind it, so that `mark_ready` can accept these and no newer ones. None: it cannot be accepted. */
  keys: string[];
  /** The agent whose own action raised it, and who therefore need not be told. */
  by?: Agent;
}
