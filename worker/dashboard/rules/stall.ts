import type { ReasonCode } from "../../core/reason-codes.ts";
import type { Row } from "../../core/row.ts";
import { MINUTE } from "../../core/time.ts";

const CLAIM_WAIT = 10 * MINUTE;
const FIX_WAIT = 15 * MINUTE;

/** Most urgent first. */
export const STALL_CODES = ["rounds-spent", "claim-lapsed", "unclaimed", "failure-ignored"] as const;

/** Why work that should move by itself has stopped. */
export interface Stall {
  code: (typeof STALL_CODES)[number];
  detail: string;
  since: number;
}

export function stallOf({ blockers, review, turn, draft, monitors }: Row, now: number): Stall | undefined {
  const has = (wanted: ReasonCode): boolean => blockers.some(({ code }) => code === wanted);
  const { claims, lapsedAt, requestedAt } = review;

  if (has("review-rounds-spent")) return { code: "rounds-spent", detail: "Review rounds spent", since: turn.since };
  if (draft || claims.length > 0) return undefined;

  if (lapsedAt !== undefined) return { code: "claim-lapsed", detail: "Claim lapsed", since: lapsedAt };
  if (requestedAt !== undefined && now >= requestedAt + CLAIM_WAIT) {
    return { code: "unclaimed", detail: "Nobody claimed the review", since: requestedAt };
  }

  if ((has("ci-failing") || has("conflict")) && now >= turn.since + FIX_WAIT) {
    const failure = has("conflict") ? "Conflict" : "CI failed";
    const detail = `${failure}, ${monitors.length > 0 ? "no fix pushed" : "no agent on it"}`;
    return { code: "failure-ignored", detail, since: turn.since };
  }

  return undefined;
}
