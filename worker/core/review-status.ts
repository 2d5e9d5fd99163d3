import type { Blocker } from "./reason.ts";

export type Role = "anchor" | "enricher";

/** How agent review stands on a pull request, as far as the other rules need to know. */
export interface ReviewStatus {
  /** `review-requested` (under a day old), `review-claimed`, `review-blocker` or `review-rounds-spent`. */
  blockers: Blocker[];
  /** The logins that are asked to review, or `login/agent` where one agent is meant. Requests of any age count. */
  waitingOn: string[];
  /** Who was asked and has left, until another reviewer takes over. */
  abandonedBy?: string[];
  /** Live claims only. */
  claims: { agent: string; role: Role; at: number; expiresAt: number }[];
  /** When the oldest unanswered request was made. */
  requestedAt?: number;
  /** When a claim lapsed, if nobody has claimed or reviewed since. */
  lapsedAt?: number;
  /** The agents that cannot review it, because they self-reviewed it. */
  selfReviewers?: string[];
}
