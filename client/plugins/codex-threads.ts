import type { SubscriptionChange } from "../../worker/contract.ts";
import type { Connection } from "../local/connection.ts";
import { isOnPath, outputOf } from "../local/programs.ts";
import { isRecord } from "../local/shape.ts";
import { Channel, type Push } from "../mcp/channel.ts";
import { conversationFolder, keepConversation, subscriptionsIn, WILL_WAKE } from "./conversation.ts";

/** The plugin's hook calls this when a thread is resumed. It is not listed, so no model sees it. */
export const RESUME_TOOL = "resume_events";

const QUEUE_TIMEOUT_MS = 30_000;

type Meta = Record<string, unknown> | undefined;

/** Wakes Codex's threads, each for its own events. They may share one bridge, and each call names its thread. */
export class CodexThreads {
  readonly #connection: Connection;
  readonly #channels = new Map<string, Channel>();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Takes note of a call's result. Gives what to tell the model. */
  follow(meta: Meta, change: SubscriptionChange = {}): string | undefined {
    const thread = wakeableThread(meta);
    if (!thread) return undefined;

    const folder = conversationFolder(this.#connection.settings, thread);
    if (change.subscription) keepConversation(folder);

    this.#channelOf(thread, folder).apply(change);
    return change.subscription && WILL_WAKE;
  }

  #channelOf(thread: string, folder: string): Channel {
    const known = this.#channels.get(thread);
    if (known) return known;

    const channel = new Channel(this.#connection, subscriptionsIn(folder), queueFor(thread));
    this.#channels.set(thread, channel);
    channel.resume();
    return channel;
  }
}

/** `codex exec` and a subagent end with their turn. */
function wakeableThread(meta: Meta): string | undefined {
  const turn = meta?.["x-codex-turn-metadata"];
  const endsWithTurn = isRecord(turn) && (turn.turn_trigger === "exec" || turn.thread_source === "subagent");

  return typeof meta?.threadId === "string" && !endsWithTurn && isOnPath("codex") ? meta.threadId : undefined;
}

function queueFor(thread: string): Push {
  return async (events) => {
    const message = events.map(({ text }) => text).join("\n\n");
    await outputOf("codex", ["queue", `--thread=${thread}`, `--message=${message}`], { timeout: QUEUE_TIMEOUT_MS });
  };
}
