import type { Permission } from "../core/agent.ts";
import type { QueueView } from "../merge/rules/index.ts";
import type { ActivityReport, MergeRecord } from "./rules/activity.ts";
import type { BoardPage } from "./rules/board.ts";
import type { FlakeRanking } from "./rules/flakes.ts";
import type { Assignment, BudgetHealth, InstallationHealth } from "./rules/team.ts";

export type { MemberState } from "../core/merge-queue.ts";
export type { BatchView, MemberView, QueueView } from "../merge/rules/index.ts";
export type { ActivityReport, Figures } from "./rules/activity.ts";
export type { BoardCounts, LiveMessage } from "./rules/board.ts";
export type { PullDetail } from "./rules/detail.ts";
export type { BoardPull, BoardState } from "./rules/entry.ts";
export type { RankedFlake } from "./rules/flakes.ts";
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

/** `GET /api/queues` */
export interface Queues extends Incomplete {
  queues: QueueView[];
}

/** `GET /api/dashboard/viewer` */
export interface Viewer {
  login: string;
  repos: { name: string; permission: Permission }[];
}

/** `POST /api/queues/pause` and `/resume` */
export interface QueuesChanged {
  repo: string;
  /** The branches whose queue is now paused, or was paused or stuck. */
  bases: string[];
}

/** `POST /api/queues/first` and `/remove` */
export interface MemberChanged {
  /** `owner/name#12` */
  pr: string;
  base: string;
}

/** `GET /api/dashboard/merges` */
export interface Merges extends Incomplete {
  merges: MergeRecord[];
  nextCursor: string | null;
}

/** `GET /api/dashboard/flakes` */
export interface Flakes extends FlakeRanking, Incomplete {
  range: ActivityReport["range"];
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
