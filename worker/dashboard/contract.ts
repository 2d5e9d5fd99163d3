import type { Permission } from "../core/agent.ts";
import type { MergeRecord } from "./rules/activity.ts";
import type { BoardPage } from "./rules/board.ts";
import type { Assignment, BudgetHealth, InstallationHealth } from "./rules/team.ts";

export type { ActivityReport, Figures } from "./rules/activity.ts";
export type { BoardCounts, LiveMessage } from "./rules/board.ts";
export type { PullDetail } from "./rules/detail.ts";
export type { BoardPull, BoardState } from "./rules/entry.ts";
export type { Assignment, BudgetHealth, InstallationHealth, MergeRecord };

interface Incomplete {
  /** The owners whose data Pullwire could not load, and which is left out. */
  unavailable?: string[];
}

/** `GET /api/dashboard` */
export interface Board extends BoardPage, Incomplete {
  /** Every repository that the viewer may see, whatever the filters. */
  repos: string[];
}

/** `GET /api/dashboard/viewer` */
export interface Viewer {
  login: string;
  repos: { name: string; permission: Permission }[];
}

/** `GET /api/dashboard/merges` */
export interface Merges extends Incomplete {
  merges: MergeRecord[];
  nextCursor: string | null;
}

/** `GET /api/dashboard/agents` */
export interface Assignments extends Incomplete {
  holdings: Assignment[];
  /** The agents that have a socket or a wait open, whether or not they hold anything. */
  connected: string[];
}

/** `GET /api/dashboard/health` */
export interface Health extends Incomplete {
  installations: InstallationHealth[];
  /** The viewer's own, which their agents spend. */
  budgets: BudgetHealth[];
}
