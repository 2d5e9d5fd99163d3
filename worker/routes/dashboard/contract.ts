import type { BoardPage } from "../../rules/dashboard/board.ts";

export type { BoardCounts } from "../../rules/dashboard/board.ts";
export type { BoardPull, BoardState } from "../../rules/dashboard/entry.ts";

/** `GET /api/dashboard` */
export interface Board extends BoardPage {
  /** Every repository that the viewer may see, whatever the filters. */
  repos: string[];
}
