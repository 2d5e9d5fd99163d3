import type { StepLimit } from "../core/upgrade-policy.ts";
import type { UpgradeStage } from "../core/upgrade-status.ts";

export type { UpgradeStage };

export interface UpgradeOrder {
  repo: string;
  /** `login/name`. */
  agent: string;
  since: number;
  maxStep?: StepLimit;
  /** Without `by`, its agent lost the right to merge. */
  ended?: { at: number; by?: string };
}

/** A bot's pull request that is under a standing order, or that the gate has refused. */
export interface ListedUpgrade {
  repo: string;
  number: number;
  title: string;
  stage: UpgradeStage;
  detail: string;
  since: number;
}

/** `GET /api/upgrades`. */
export interface UpgradeList {
  /** Those that stand, and those that ended in the last week. */
  orders: UpgradeOrder[];
  /** The most urgent of `total`. */
  upgrades: ListedUpgrade[];
  total: number;
  /** The owners whose lists could not be loaded. */
  unavailable?: string[];
}

/** `POST /api/upgrades/stop`. */
export interface OrderStopped {
  status: "stopped" | "no-order";
  repo: string;
}
