import type { Authorship } from "../authorship.ts";
import type { Blocker } from "../blocker.ts";
import type { Policy } from "../policy.ts";
import type { Snapshot } from "../snapshot.ts";

/** What we keep of agent review on one pull request. */
export type ReviewRecords = Record<string, never>;

export const noRecords: ReviewRecords = {};

export interface ReviewFacts {
  records: ReviewRecords;
  pull: Snapshot;
  policy: Policy;
  authorship: Authorship;
  now: number;
}

/** How agent review stands on a pull request, as far as the other rules need to know. */
export interface Standing {
  /** `review-requested` (under a day old), `review-claimed`, `review-blocker` or `review-rounds-spent`. */
  blockers: Blocker[];
  /** The logins that are asked to review, or `login/agent` where one agent is meant. Requests of any age count. */
  waitingOn: string[];
  /** Live claims only. */
  claims: { agent: string; role: "anchor" | "enricher"; at: number; expiresAt: number }[];
  /** When the oldest unanswered request was made. */
  requestedAt?: number;
  /** When a claim lapsed, if nobody has claimed or reviewed since. */
  lapsedAt?: number;
}

export function standingOf(_facts: ReviewFacts): Standing {
  return { blockers: [], waitingOn: [], claims: [] };
}
