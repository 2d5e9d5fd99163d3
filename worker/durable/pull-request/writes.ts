import type { Agent } from "../../core/agent.ts";
import { type Purpose, recordOf } from "../../core/authorship.ts";
import { isProblem, unless, wasTurnedDown } from "../../core/problem.ts";
import { sha256 } from "../../core/secrets.ts";
import { type Entry, entriesOf } from "../../core/snapshot.ts";
import { type Edit, withComment } from "../../core/snapshot-edits.ts";
import type { GitHub } from "../../github/client.ts";
import { editComment, postComment } from "../../github/comments.ts";
import { withWriteId } from "../../github/entries.ts";
import { githubAs } from "../env.ts";
import { lookForWrite, unconfirmed } from "../lost-answer.ts";
import type { Cell } from "../store.ts";
import type { Pull } from "./pull.ts";

const MAX_RECORDS = 5000;

export interface Write<T extends Entry> {
  agent: Agent;
  purpose: Purpose;
  /** What is written. The same content on the same occasion is the same write, however often it is asked for. */
  content: unknown;
  /** What makes saying the same thing again a new write, such as a new head. */
  occasion?: unknown;
  /** Set for an approval: after a lost answer it is looked for, and not sent again. */
  once?: boolean;
  /** Stores whatever else must be known if the answer is lost. */
  intend?(writeId: string): void;
  /** Makes the one request, with `withWriteId` on every body. */
  send(github: GitHub, writeId: string): Promise<T>;
  edit(entry: T): Edit;
}

export interface Posted {
  entry: Entry;
  writeId: string;
  /** Whether an earlier call had already made it. */
  repeated: boolean;
}

async function idOf(...services: unknown[]): Promise<string> {
  return (await sha256(JSON.stringify(services))).slice(0, 22);
}

/** Posts comments and reviews exactly once. Call these only while holding the turn. */
export class Writes {
  readonly #pull: Pull;
  /** The writes whose answer no caller has had, by content. A retry belongs to these even on a new occasion. */
  readonly #unanswered: Cell<Record<string, string>>;
  readonly #kept: Cell<Record<string, { writeId: string; digest: string }>>;

  constructor(pull: Pull) {
    this.#pull = pull;
    this.#unanswered = pull.objectContext.store.cell("unanswered-writes", {});
    this.#kept = pull.objectContext.store.cell("kept-comments", {});
  }

  find(writeId: string): Entry | undefined {
    const { reader, records } = this.#pull;
    const entries = reader.snapshot ? entriesOf(reader.snapshot) : [];

    return entries.find((entry) => entry.writeId === writeId && recordOf(records.authorship.get(), entry));
  }

  async post<T extends Entry>(write: Write<T>): Promise<Posted> {
    const { authorship } = this.#pull.records;
    const contentId = await idOf(write.agent.userId, write.agent.name, write.content);
    const writeId = this.#unanswered.get()[contentId] ?? (await idOf(contentId, write.occasion));

    let entry = writeId in authorship.get() ? (this.find(writeId) ?? (await this.#lookFor(writeId))) : undefined;
    const repeated = entry !== undefined;

    if (!entry) {
      authorship.set(withLast(authorship.get(), writeId, { ...write.purpose, agent: write.agent }));
      this.#unanswered.set(withLast(this.#unanswered.get(), contentId, writeId));
      write.intend?.(writeId);

      entry = await this.#send(write, writeId).catch((error: unknown) => {
        if (wasTurnedDown(error)) {
          authorship.set(without(authorship.get(), writeId));
          this.#unanswered.set(without(this.#unanswered.get(), contentId));
        }
        throw error;
      });
    }

    this.#unanswered.set(without(this.#unanswered.get(), contentId));
    return { entry, writeId, repeated };
  }

  /** Keeps one comment for each `slot`, edited in place. It is never feedback. */
  async keep(agent: Agent, slot: string, body: string): Promise<{ entry: Entry; changed: boolean }> {
    const { env, ref, reader } = this.#pull;
    const digest = await idOf(body);
    const record = (writeId: string, written: string): void =>
      this.#kept.set({ ...this.#kept.get(), [slot]: { writeId, digest: written } });

    const kept = this.#kept.get()[slot];
    const existing = kept && (this.find(kept.writeId) ?? (await this.#lookFor(kept.writeId)));
    if (existing && kept.digest === digest) return { entry: existing, changed: false };

    if (existing) {
      record(kept.writeId, "");
      const request = editComment(githubAs(env, agent), ref.repo, existing, withWriteId(body, kept.writeId));
      const edited = await unless(["not-found"], request);

      if (edited) {
        record(kept.writeId, digest);
        reader.apply(withComment(edited));
        return { entry: edited, changed: true };
      }
    }

    // The earlier comment has just been looked for, so a retry of its content need not look again.
    const unanswered = Object.entries(this.#unanswered.get()).filter(([, writeId]) => writeId !== kept?.writeId);
    this.#unanswered.set(Object.fromEntries(unanswered));

    const { entry } = await this.post({
      agent,
      purpose: { kind: "notice" },
      content: [slot, body],
      occasion: kept?.writeId,
      intend: (writeId) => record(writeId, digest),
      send: (github, writeId) => postComment(github, ref, withWriteId(body, writeId)),
      edit: withComment,
    });
    return { entry, changed: true };
  }

  async #send<T extends Entry>(write: Write<T>, writeId: string, isRetry = false): Promise<Entry> {
    try {
      const entry = await write.send(githubAs(this.#pull.env, write.agent), writeId);
      this.#pull.reader.apply(write.edit(entry));
      return entry;
    } catch (error) {
      if (!isProblem(error, "outage")) throw error;

      const found = await this.#lookFor(writeId);
      if (!found && (isRetry || write.once)) throw error;
      return found ?? this.#send(write, writeId, true);
    }
  }

  async #lookFor(writeId: string): Promise<Entry | undefined> {
    const { reader } = this.#pull;
    const found = await lookForWrite(() => reader.read().then(() => this.find(writeId)));

    if (!found && reader.snapshot?.truncated.some((list) => /comment|review/.test(list))) throw unconfirmed();
    return found;
  }
}

function withLast<T>(record: Record<string, T>, key: string, value: T): Record<string, T> {
  return Object.fromEntries([...Object.entries(record).slice(1 - MAX_RECORDS), [key, value]]);
}

function without<T>(record: Record<string, T>, key: string): Record<string, T> {
  const { [key]: _, ...others } = record;
  return others;
}
