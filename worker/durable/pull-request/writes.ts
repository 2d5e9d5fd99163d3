import type { Agent } from "../../core/agent.ts";
import { PULLWIRE, type Purpose, recordOf } from "../../core/authorship.ts";
import { unless, wasTurnedDown } from "../../core/problem.ts";
import { sha256 } from "../../core/secrets.ts";
import { type Entry, entriesOf } from "../../core/snapshot.ts";
import { type Edit, withComment } from "../../core/snapshot-edits.ts";
import type { GitHub } from "../../github/client.ts";
import { editComment, postComment } from "../../github/comments.ts";
import { withWriteId } from "../../github/entries.ts";
import type { Lookup } from "../../github/issues.ts";
import { githubAs, githubAsApp } from "../env.ts";
import type { LockToken } from "../lock.ts";
import { lookForWrite, writeOnce } from "../write-once.ts";
import type { BaseServices } from "./pull.ts";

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

interface Kept {
  entry: Entry;
  changed: boolean;
}

async function idOf(...parts: unknown[]): Promise<string> {
  return (await sha256(JSON.stringify(parts))).slice(0, 22);
}

/** Posts comments and reviews exactly once. */
export class Writes {
  readonly #services: BaseServices;

  constructor(services: BaseServices) {
    this.#services = services;
  }

  find(writeId: string): Entry | undefined {
    const { state, pull } = this.#services;
    const entries = pull.reader.snapshot ? entriesOf(pull.reader.snapshot) : [];

    return entries.find((entry) => entry.writeId === writeId && recordOf(state.authorship.get(), entry));
  }

  async post<T extends Entry>(_held: LockToken, write: Write<T>): Promise<Posted> {
    const { state, pull } = this.#services;
    const contentId = await idOf(write.agent.userId, write.agent.name, write.content);
    const writeId = state.unansweredWrites.get()[contentId] ?? (await idOf(contentId, write.occasion));
    const noteAnswered = (): void => state.unansweredWrites.set(without(state.unansweredWrites.get(), contentId));

    const send = async (): Promise<Entry> => {
      state.authorship.set(withLast(state.authorship.get(), writeId, { ...write.purpose, agent: write.agent }));
      state.unansweredWrites.set(withLast(state.unansweredWrites.get(), contentId, writeId));
      write.intend?.(writeId);

      const entry = await write.send(this.#githubFor(write.agent), writeId);
      pull.reader.apply(write.edit(entry));
      return entry;
    };

    try {
      const known = this.find(writeId);
      const wasTried = writeId in state.authorship.get();
      const { made, repeated } = known
        ? { made: known, repeated: true }
        : await writeOnce({ wasTried, resend: !write.once, send, find: () => this.#findOnGitHub(writeId) });

      noteAnswered();
      this.#noteAuthor(writeId, made);
      return { entry: made, writeId, repeated };
    } catch (error) {
      if (wasTurnedDown(error)) {
        state.authorship.set(without(state.authorship.get(), writeId));
        noteAnswered();
      }
      throw error;
    }
  }

  /** Edits the comment of a `slot`. Gives nothing where it was never posted, or has been deleted. */
  async amend(_held: LockToken, agent: Agent, slot: string, body: string): Promise<Kept | undefined> {
    const { state, pull } = this.#services;
    const digest = await idOf(body);

    const kept = state.keptComments.get()[slot];
    const existing = kept && (this.find(kept.writeId) ?? (await lookForWrite(() => this.#findOnGitHub(kept.writeId))));
    if (!existing) return undefined;

    this.#noteAuthor(kept.writeId, existing);
    if (kept.digest === digest) return { entry: existing, changed: false };

    this.#noteKept(slot, kept.writeId, "");
    const request = editComment(this.#githubFor(agent), pull.ref.repo, existing, withWriteId(body, kept.writeId));
    const edited = await unless(["not-found"], request);
    if (!edited) return undefined;

    this.#noteKept(slot, kept.writeId, digest);
    pull.reader.apply(withComment(edited));
    return { entry: edited, changed: true };
  }

  /** Keeps one comment for each `slot`, edited in place. It is never feedback. */
  async keep(held: LockToken, agent: Agent, slot: string, body: string): Promise<Kept> {
    const { state, pull } = this.#services;
    const amended = await this.amend(held, agent, slot, body);
    if (amended) return amended;

    const digest = await idOf(body);
    const kept = state.keptComments.get()[slot];

    // The earlier comment has just been looked for, so a retry of its content need not look again.
    const unanswered = Object.entries(state.unansweredWrites.get()).filter(([, writeId]) => writeId !== kept?.writeId);
    state.unansweredWrites.set(Object.fromEntries(unanswered));

    const { entry } = await this.post(held, {
      agent,
      purpose: { kind: "notice" },
      content: [slot, body],
      occasion: kept?.writeId,
      intend: (writeId) => this.#noteKept(slot, writeId, digest),
      send: (github, writeId) => postComment(github, pull.ref, withWriteId(body, writeId)),
      edit: withComment,
    });
    return { entry, changed: true };
  }

  #githubFor(agent: Agent): GitHub {
    const { env, pull } = this.#services;

    return agent === PULLWIRE ? githubAsApp(env, pull.ref.repo, "background") : githubAs(env, agent);
  }

  #noteKept(slot: string, writeId: string, digest: string): void {
    const { keptComments } = this.#services.state;

    keptComments.set({ ...keptComments.get(), [slot]: { writeId, digest } });
  }

  /** From now on, someone who quotes a comment of Pullwire's with its hidden id is not taken for Pullwire. */
  #noteAuthor(writeId: string, { author }: Entry): void {
    const { authorship } = this.#services.state;
    const record = authorship.get()[writeId];
    if (record?.agent.userId !== PULLWIRE.userId) return;

    authorship.set({ ...authorship.get(), [writeId]: { ...record, agent: { ...PULLWIRE, userId: author.id } } });
  }

  async #findOnGitHub(writeId: string): Promise<Lookup<Entry>> {
    const { pull } = this.#services;
    await pull.reader.read();

    const truncated = pull.facts().pull.truncated.some((list) => /comment|review/.test(list));
    return { found: this.find(writeId), truncated };
  }
}

function withLast<T>(record: Record<string, T>, key: string, value: T): Record<string, T> {
  return Object.fromEntries([...Object.entries(record).slice(1 - MAX_RECORDS), [key, value]]);
}

function without<T>(record: Record<string, T>, key: string): Record<string, T> {
  const { [key]: _, ...others } = record;
  return others;
}
