import { RpcTarget } from "cloudflare:workers";
import type { AccessCache } from "../../auth/state/access.ts";
import type { Agents } from "../../auth/state/agents.ts";
import { SUSPENDED } from "../../auth/state/credentials.ts";
import { endingText } from "../../core/endings.ts";
import { type InboxEvent, type InboxPage, withSubscription } from "../../core/event.ts";
import type { Outage } from "../../core/outage.ts";
import { isProblem, unless } from "../../core/problem.ts";
import { pullName } from "../../core/reference.ts";
import { DAY } from "../../core/time.ts";
import type { ObjectContext } from "../base-object.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Cell, Collection, Query } from "../store.ts";
import type { Filter, NewEvent, Notice } from "./events.ts";
import type { MonitorList } from "./monitor-list.ts";
import { Outages } from "./outages.ts";
import { Suspensions } from "./suspensions.ts";

const KEPT_FOR = 7 * DAY;
const PAGE_SIZE = 50;

interface Services {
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
  readonly #services: Services;
  readonly #scheduler: Scheduler;
  readonly #outages: Outages;
  readonly #suspensions: Suspensions;
  readonly #query: Query;
  /** For each agent, the last event that has expired. */
  readonly #expired: Collection<number>;
  readonly #pruneAt: Cell<number | undefined>;
  readonly #listeners: ((agent: string) => void)[] = [];

  constructor(objectContext: ObjectContext, services: Services) {
    super();
    const { store, scheduler } = objectContext;
    this.#services = services;
    this.#scheduler = scheduler;
    this.#outages = new Outages(objectContext, services.agents, (notice) => this.post(notice));
    this.#suspensions = new Suspensions(objectContext, services.agents, this);
    this.#query = store.table("events", migrations);
    this.#expired = store.collection("expired-events");
    this.#pruneAt = store.cell("prune-at", undefined);

    scheduler.add({ name: "prune inbox", dueAt: () => this.#pruneAt.get(), run: async () => this.#prune() });
    services.monitors.onEnd((notice) => this.post(notice));
    services.agents.onRevoke(({ agent }) => {
      this.#query("DELETE FROM events WHERE agent = ?", agent.name);
      this.#expired.delete(agent.name);
    });
  }

  onEvent(listener: (agent: string) => void): void {
    this.#listeners.push(listener);
  }

  async deliver(letter: NewEvent): Promise<void> {
    const names = this.#services.agents.all().map(({ agent }) => agent.name);
    const meant = names.filter((name) => (letter.agent ?? name) === name && name !== letter.except);

    const deliveries = meant.map((agent) =>
      this.#deliverTo(agent, letter).catch((error: unknown) => {
        if (!isProblem(error, "suspended") || !this.#suspensions.hold({ ...letter, agent })) throw error;
      }),
    );
    await Promise.all(deliveries);
  }

  /** Asks GitHub nothing, so it also reaches an agent whose access has ended or cannot be proven. */
  post({ pull, ...notice }: Notice): void {
    if (this.#services.agents.get(notice.agent)) this.#store(notice.agent, notice, pull);
  }

  tellOfOutage(agent: string, outage: Outage): void {
    this.#outages.tell(agent, outage);
  }

  /** Waits for a check of access that the agent's events depend on. If GitHub keeps failing it, the agent is told. */
  async awaitProof<T>(agent: string, check: Promise<T>): Promise<T> {
    try {
      const answer = await check;
      this.#outages.proven(agent);
      return answer;
    } catch (error) {
      if (isProblem(error, "outage", "rate-limited")) this.#outages.unproven(agent, error.retryAt);
      throw error;
    }
  }

  /** The id of the newest event: where a reader starts who wants only what comes next. */
  cursor(): number {
    return this.#query<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'events'")[0]?.seq ?? 0;
  }

  async read(agent: string, after: number, { pull, ref }: Filter = {}): Promise<InboxPage> {
    const newest = this.cursor();
    const rows = this.#query<{ id: number; letter: string }>(
      `SELECT id, letter FROM events WHERE id > ?1 AND agent = ?2
       AND (?3 IS NULL OR (repo_id = ?3 AND number = ?4) OR (repo_id IS NULL AND ref IS NULL))
       AND (?5 IS NULL OR ref = ?5) ORDER BY id LIMIT ${PAGE_SIZE}`,
      after,
      agent,
      pull?.repoId ?? null,
      pull?.number ?? null,
      ref ?? null,
    );

    const events = await Promise.all(rows.map(({ id, letter }) => this.#eventOf(agent, id, JSON.parse(letter))));
    const cursor = rows.length === PAGE_SIZE ? Math.max(...rows.map(({ id }) => id)) : newest;
    return {
      events: [...this.#gap(agent, after, newest), ...events.flat().map(withSubscription)],
      cursor,
      delayed: this.#services.agents.isSuspended(agent) ? SUSPENDED : this.#outages.delay(agent),
    };
  }

  async #deliverTo(name: string, letter: NewEvent): Promise<void> {
    const { repo, number } = letter;
    if (!repo) return this.#store(name, letter);

    const pull = { repoId: repo.id, number };
    if (await this.awaitProof(name, unless(["unauthorized"], this.#services.access.checkRef(name, repo)))) {
      this.#outages.delivered(name);
      return this.#store(name, letter, pull);
    }

    this.#services.monitors.end(name, "no-access", repo.id);
    if (letter.kind === "watch")
      this.#store(name, { ...letter, repo: undefined, text: endingText(letter, "no-access") }, pull);
  }

  #store(name: string, letter: NewEvent, about?: Partial<Filter["pull"]>): void {
    const now = Date.now();
    this.#query(
      "INSERT OR IGNORE INTO events (agent, letter_id, at, repo_id, number, ref, letter) VALUES (?, ?, ?, ?, ?, ?, ?)",
      name,
      letter.id,
      now,
      about?.repoId ?? null,
      about?.number ?? null,
      letter.ref ?? null,
      JSON.stringify(letter),
    );
    for (const listener of this.#listeners) listener(name);

    this.#pruneAt.set(this.#pruneAt.get() ?? now + KEPT_FOR);
    this.#scheduler.arm();
  }

  /** Access was proven when the event was stored, so an outage does not hold it back, nor the notices behind it. */
  async #eventOf(agent: string, id: number, letter: NewEvent): Promise<InboxEvent[]> {
    const { repo, number, kind, text, ref, last } = letter;
    const access = repo && (await this.#services.access.checkOrLastKnown(agent, repo.name));
    if (access?.repo.id !== repo?.id)
      return last ? [{ id, kind, text: endingText(letter, "no-access"), ref, last }] : [];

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
