import type { InboxItems } from "./rules/inbox.ts";

export type { InboxItem } from "./rules/inbox.ts";
export type { NeedKind } from "./rules/need.ts";

/** `GET /api/inbox` */
export interface Inbox extends InboxItems {
  /** The owners whose data Pullwire could not load, and which is left out. */
  unavailable?: string[];
}
