import type { Agent } from "./agent.ts";
import type { Reason } from "./reason.ts";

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
