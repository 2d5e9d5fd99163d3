import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { SubscriptionChange } from "../../worker/contract.ts";
import { Connection } from "../local/connection.ts";
import { hasStatus } from "../local/errors.ts";
import { readInbox } from "../local/inbox.ts";
import type { Lock } from "../local/lock.ts";
import { isJob, loadSettings, type Settings } from "../local/settings.ts";
import { eventsStopped } from "../mcp/channel.ts";
import { isRunning, type Subscriptions } from "../mcp/subscriptions.ts";
import { conversationFolder, keepConversation, subscriptionsIn, WILL_WAKE } from "./conversation.ts";

/** What Claude Code gives a hook on standard input. */
export interface HookInput {
  session_id: string;
  hook_event_name: string;
  /** Of `PostToolUse`: the result's content, or a sentence that names a file, for a result that is too long. */
  tool_response?: { text?: string }[] | string;
}

const CHECK_EVERY_MS = 500;
const HANDOVER_MS = 30_000;

/** Gives what to tell the model after a call of one of Pullwire's tools. */
export function announce(input: HookInput): string | undefined {
  return changeIn(input).subscription && wakeableAgent() && WILL_WAKE;
}

/**
 * Waits for the conversation's next events, and gives their text. Claude Code starts a process for each firing and ends
 * none, so each takes over from the one before, which then gives nothing.
 */
export async function listen(input: HookInput): Promise<string | undefined> {
  const settings = wakeableAgent();
  if (!settings) return undefined;

  const change = changeIn(input);
  const folder = conversationFolder(settings, input.session_id);
  if (change.subscription) keepConversation(folder);
  if (!existsSync(folder)) return undefined;

  const listener = new Listener(folder);
  // After /clear, its message would reach the conversation that comes next.
  if (input.hook_event_name === "SessionEnd") return void listener.noteEnd();

  const lock = await listener.takeOver();
  try {
    const connection = new Connection(settings);
    const subscriptions = subscriptionsIn(folder);
    subscriptions.resume();
    await subscriptions.apply(change, connection);

    return await nextEvents(connection, subscriptions, listener);
  } finally {
    lock.close();
  }
}

/** Whatever it gives is saved as delivered first. Otherwise the wake's own hook would give it again, without end. */
async function nextEvents(
  connection: Connection,
  subscriptions: Subscriptions,
  listener: Listener,
): Promise<string | undefined> {
  const { cursor } = subscriptions;
  if (cursor === undefined) return undefined;

  try {
    for await (const page of readInbox(connection, { cursor, signal: listener.dismissal() })) {
      if (!listener.isWanted()) break;

      const events = subscriptions.wanted(page);
      subscriptions.advance(page);
      if (events.length > 0) return events.map(({ text }) => text).join("\n\n");
    }
    return undefined;
  } catch (error) {
    if (!hasStatus(error, 401)) throw error;

    subscriptions.clear();
    return eventsStopped(error);
  }
}

/** This process, as the one that waits for a conversation. */
class Listener {
  readonly #lockFile: string;
  /** Holds the id of the last process that asked to listen. */
  readonly #pidFile: string;
  /** Holds the time at which the conversation last ended. */
  readonly #endFile: string;
  readonly #host = Number(process.env.CLAUDE_PID) || process.ppid;

  constructor(folder: string) {
    this.#lockFile = join(folder, "lock");
    this.#pidFile = join(folder, "listener");
    this.#endFile = join(folder, "ended");
  }

  /** Dismisses every process that was started before, even one that has yet to ask to listen. */
  noteEnd(): void {
    writeFileSync(this.#endFile, String(Date.now()));
  }

  async takeOver(): Promise<Lock> {
    // Most conversations follow nothing, and need not load SQLite.
    const { tryLock } = await import("../local/lock.ts");

    // It asks again, since a third process may have asked later and got there first.
    for (const deadline = Date.now() + HANDOVER_MS; Date.now() < deadline; ) {
      writeFileSync(this.#pidFile, String(process.pid));
      const lock = tryLock(this.#lockFile, CHECK_EVERY_MS);
      if (lock) return lock;
    }
    throw new Error(`Another process holds ${this.#lockFile}.`);
  }

  /** A host that is killed leaves its hooks running, and they would use up events that nobody reads. */
  isWanted(): boolean {
    const endedAt = existsSync(this.#endFile) ? Number(readFileSync(this.#endFile, "utf8")) : 0;
    const isLatest = readFileSync(this.#pidFile, "utf8") === String(process.pid);

    return isLatest && endedAt < performance.timeOrigin && isRunning(this.#host);
  }

  dismissal(): AbortSignal {
    const dismissed = new AbortController();
    setInterval(() => this.isWanted() || dismissed.abort(), CHECK_EVERY_MS).unref();
    return dismissed.signal;
  }
}

/** Nothing can wake `claude -p`, which would also wait for the hook to end. A job's next event is another job. */
function wakeableAgent(): Settings | undefined {
  const { CLAUDE_CODE_ENTRYPOINT: entry, CLAUDE_CODE_SESSION_ATTENDED: attended } = process.env;
  if (entry?.startsWith("sdk-") || attended === "0") return undefined;

  try {
    const settings = loadSettings("claude");
    return isJob(settings) ? undefined : settings;
  } catch {
    // The bridge says what is wrong. Here it would be said at each prompt.
    return undefined;
  }
}

function changeIn({ tool_response: response }: HookInput): SubscriptionChange {
  const text = Array.isArray(response) ? response[0]?.text : undefined;
  return text?.startsWith("{") ? JSON.parse(text) : {};
}
