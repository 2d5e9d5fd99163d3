import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { amount, fields, isRecord, mapOf, text } from "../../local/shape.ts";
import { MESSAGE_TYPE } from "../message-queue.ts";

/** A conversation's position in an inbox. It is kept in the session file, on its own or with a delivered message. */
export interface InboxPosition {
  /** The server and the agent. */
  inbox: string;
  /** A fork copies the session's entries, and this tells them from its own. */
  conversation: string;
  /** Its subscriptions, each with the cursor after which it began. Session files store them under this key. */
  subjects: Record<string, number>;
  /** The pull request of each monitor among those. */
  pulls: Record<string, string>;
  /** Everything up to here has been shown, or was for someone else. */
  cursor?: number;
}

const shape = fields({ inbox: text, conversation: text, subjects: mapOf(amount), pulls: mapOf(text), cursor: amount });

export function lastPosition(entries: SessionEntry[], inbox: string, conversation: string): InboxPosition {
  const saved = entries
    .map(bookmarkIn)
    .findLast((data) => isRecord(data) && data.inbox === inbox && data.conversation === conversation);

  return { inbox, conversation, subjects: {}, pulls: {}, ...shape(saved ?? {}, "") };
}

function bookmarkIn(entry: SessionEntry): unknown {
  if (entry.type === "custom" && entry.customType === MESSAGE_TYPE) return entry.data;
  if (entry.type === "custom_message" && entry.customType === MESSAGE_TYPE) return entry.details;
  return undefined;
}
