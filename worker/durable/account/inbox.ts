import { RpcTarget } from "cloudflare:workers";
import { unless } from "../../problem.ts";
import type { InboxEvent, InboxPage } from "../../rules/event.ts";
import { pullName, type RepoRef } from "../../rules/reference.ts";
import { DAY } from "../../rules/time.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Ground } from "../shell.ts";
import type { Cell, Collection, Query } from "../store.ts";
import type { AccessCache } from "./access.ts";
import type { Agents } from "./agents.ts";
import type { MonitorList } from "./monitors.ts";

const KEPT_FOR = 7 * DAY;
const PAGE_SIZE = 50;

/** An event on its way in. */
export interface Letter {
  /** A letter can arrive twice, and is kept once. */
  id: string;
  /** One agent's name. Without it, every agent of the user gets the event, but for the one named in `except`. */
  agent?: string;
  except?: string;
  /** Only an agent that may see this repository gets the event. */
  repo?: RepoRef;
  number?: number;
  kind: string;
  text: string;
  ref?: string;
  last?: boolean;
}

/** Narrows a read to one pull request, or to one launch or watch. */
export interface Filter {
  pull?: { repoId: number; number: number };
  ref?: string;
}

interface Parts {
  agents: Agents;
  access: AccessCache;
  monitors: MonitorList;
}

const migrations = [
  `CREATE TABLE events (
     id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, letter_id TEXT NOT NULL, at INTEGER NOT NULL,
     repo_id INTEGER, number INTEGER, ref TEXT, letter TEXT NOT NULL, UNIQUE (letter_id, agent))`,
];

/** The events of the user's agents. Reading consumes nothing: each reader keeps its own cursor. */
export class Inbox extends RpcTarget {
  readonly #parts: Parts;
  readonly #scheduler: Scheduler;
  readonly #query: Query;
  /** For each agent, the last event that has expired. */
  readonly #expired: Collection<number>;
  readonly #pruneAt: Cell<number | undefined>;
  readonly #listeners: ((agent: string) => void)[] = [];

  constructor({ store, scheduler }: Ground, parts: Parts) {
    super();
    this.#parts = parts;
    this.#scheduler = scheduler;
    this.#query = store.table("events", migrations);
    this.#expired = store.collection("expired-events");
    this.#pruneAt = store.cell("prune-at", undefined);

    scheduler.add({ name: "prune inbox", dueAt: () => this.#pruneAt.get(), run: async () => this.#prune() });
    parts.agents.onRevoke(({ agent }) => {
      this.#query("DELETE FROM events WHERE agent = ?", agent.name);
      this.#expired.delete(agent.name);
    });
  }

  onEvent(listener: (agent: string) => void): void {
    this.#listeners.push(listener);
  }

  async deliver(letter: Letter): Promise<void> {
    const names = this.#parts.agents.all().map(({ agent }) => agent.name);
    const meant = names.filter((name) => (letter.agent ?? name) === name && name !== letter.except);

    await Promise.all(meant.map((name) => this.#deliverTo(name, letter)));
  }

  /** The id of the newest event: where a reader starts who wants only what comes next. */
  cursor(): number {
    return this.#query<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'events'")[0]?.seq ?? 0;
  }

  async read(agent: string, after: number, { pull, ref }: Filter = {}): Promise<InboxPage> {
    const newest = this.cursor();
    const rows = this.#query<{ id: number; letter: string }>(
      `SELECT id, letter FROM events WHERE id > ?1 AND agent = ?2
       AND (?3 IS NULL OR (repo_id = ?3 AND number = ?4)) AND (?5 IS NULL OR ref = ?5) ORDER BY id LIMIT ${PAGE_SIZE}`,
      after,
      agent,
      pull?.repoId ?? null,
      pull?.number ?? null,
      ref ?? null,
    );

    const events = await Promise.all(rows.map(({ id, letter }) => this.#eventOf(agent, id, JSON.parse(letter))));
    const cursor = rows.length === PAGE_SIZE ? Math.max(...rows.map(({ id }) => id)) : newest;
    return { events: [...this.#gap(agent, after, newest), ...events.flat()], cursor };
  }

  async #deliverTo(name: string, letter: Letter): Promise<void> {
    const { repo } = letter;
    if (repo && !(await unless(["unauthorized"], this.#parts.access.checkRef(name, repo)))) {
      return this.#parts.monitors.end(name, repo.id);
    }

    const now = Date.now();
    this.#query(
      "INSERT OR IGNORE INTO events (agent, letter_id, at, repo_id, number, ref, letter) VALUES (?, ?, ?, ?, ?, ?, ?)",
      name,
      letter.id,
      now,
      repo?.id ?? null,
      letter.number ?? null,
      letter.ref ?? null,
      JSON.stringify(letter),
    );
    for (const listener of this.#listeners) listener(name);

    this.#pruneAt.set(this.#pruneAt.get() ?? now + KEPT_FOR);
    this.#scheduler.arm();
  }

  async #eventOf(agent: string, id: number, { repo, number, kind, text, ref, last }: Letter): Promise<InboxEvent[]> {
    if (repo && !(await this.#parts.access.checkRef(agent, repo))) return [];

    return [{ id, kind, pr: repo && number ? pullName({ repo, number }) : undefined, text, ref, last }];
  }

  #gap(agent: string, after: number, newest: number): InboxEvent[] {
    const expired = this.#expired.get(agent) ?? 0;
    if (after >= expired && after <= newest) return [];

    const cause = after > newest ? "That cursor is not from this inbox" : "Events older than 7 days have expired";
    const text = `[PR Monitor] ${cause}, so some were missed. Call pr_wait without a cursor for the current state.`;
    return [{ id: Math.min(Math.max(after, expired), newest), kind: "gap", text }];
  }

  #prune(): void {
    const before = Date.now() - KEPT_FOR;
    const expiring = "SELECT agent, max(id) AS id FROM events WHERE at <= ? GROUP BY agent";
    for (const { agent, id } of this.#query<{ agent: string; id: number }>(expiring, before))
      this.#expired.set(agent, id);
    this.#query("DELETE FROM events WHERE at <= ?", before);

    const [oldest] = this.#query<{ at: number }>("SELECT at FROM events ORDER BY id LIMIT 1");
    this.#pruneAt.set(oldest && Math.max(oldest.at + KEPT_FOR, Date.now() + DAY / 4));
  }
}
