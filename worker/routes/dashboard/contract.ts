import type { Permission } from "../../rules/agent.ts";
import type { BoardPage } from "../../rules/dashboard/board.ts";
import type { BudgetHealth, InstallationHealth } from "../../rules/dashboard/health.ts";
import type { Holding } from "../../rules/dashboard/holdings.ts";
import type { MergeRecord } from "../../rules/dashboard/merges.ts";

export type { ActivityReport } from "../../rules/dashboard/activity.ts";
export type { BoardCounts, LiveMessage } from "../../rules/dashboard/board.ts";
export type { PullDetail } from "../../rules/dashboard/detail.ts";
export type { BoardPull, BoardState } from "../../rules/dashboard/entry.ts";
export type { Figures } from "../../rules/dashboard/figures.ts";
export type { BudgetHealth, Holding, InstallationHealth, MergeRecord };

/** `GET /api/dashboard` */
export interface Board extends BoardPage {
  /** Every repository that the viewer may see, whatever the filters. */
  repos: string[];
}

/** `GET /api/dashboard/viewer` */
export interface Viewer {
  login: string;
  repos: { name: string; permission: Permission }[];
}

/** `GET /api/dashboard/merges` */
export interface Merges {
  merges: MergeRecord[];
  nextCursor: string | null;
}

/** `GET /api/dashboard/agents` */
export interface Holdings {
  holdings: Holding[];
  /** The agents that have a socket or a wait open, whether or not they hold anything. */
  connected: string[];
}

/** `GET /api/dashboard/health` */
export interface Health {
  installations: InstallationHealth[];
  /** The viewer's own, which their agents spend. */
  budgets: BudgetHealth[];
}
