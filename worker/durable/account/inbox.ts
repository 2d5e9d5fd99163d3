import { RpcTarget } from "cloudflare:workers";
import type { AccessCache } from "../../auth/state/access.ts";
import type { Agents } from "../../auth/state/agents.ts";
import { type InboxEvent, type InboxPage, type NewEvent, newEventSchema, withSubscription } from "../../core/event.ts";
import { SUSPENDED, textForModel } from "../../core/event-text.ts";
import type { Outage } from "../../core/outage.ts";
import { isProblem, unless } from "../../core/problem.ts";
import { pullName, type RepoRef } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import { DAY } from "../../core/time.ts";
import { Outages } from "./outages.ts";
import type { AccountContext } from "./schema.ts";

const KEPT_FOR = 7 * DAY;
const PAGE_SIZE = 50;
const MAX_HELD = 1000;
const NO_ACCESS = { type: "ended", why: "no-access" } as const;

type Addressed = NewEvent & { agent: string };

/** Narrows a read to one pull request, or to one launch or watch. */
export interface Filter {
  pull?: { repoId: number; number: number };
  ref?: string;
}

interface Services extends AccountContext {
  agents: Agents;
  access: AccessCache;
}

/** The events of the user's agents. Reading consumes nothing: each reader keeps its own cursor. */
export class Inbox extends RpcTarget {
  readonly outages: Outages;
  readonly #services: Services;
  readonly #onEvent: ((agent: string) => void)[] = [];
  readonly #onNoAccess: ((agent: string, repo: RepoRef) => void)[] = [];

  constructor(services: Services) {
    super();
    const { state, scheduler, agents } = services;
    this.#services = services;
    this.outages = new Outages(services, (event) => this.post(event));

    scheduler.add({ name: "prune inbox", dueAt: () => state.pruneEventsAt.get(), run: async () => this.#prune() });
    scheduler.add({
      name: "deliver held events",
      dueAt: () => (this.#nextHeld() ? 0 : undefined),
      run: () => this.#deliverHeld(),
    });

    agents.onSuspension((holders, suspended) => {
      if (suspended)
        for (const { name } of holders) this.post({ agent: name, kind: "outage", facts: { type: "suspended" } });
      scheduler.arm();
    });
    agents.onRevoke(({ agent: { name } }) => {
      state.events("DELETE FROM events WHERE agent = ?", name);
      state.expiredEvents.delete(name);
      state.heldEvents.set(state.heldEvents.get().filter(({ agent }) => agent !== name));
      this.outages.reset(name);
    });
  }

  onEvent(listener: (agent: string) => void): void {
    this.#onEvent.push(listener);
  }

  onNoAccess(listener: (agent: string, repo: RepoRef) => void): void {
    this.#onNoAccess.push(listener);
  }

  async deliver(event: NewEvent): Promise<void> {
    const names = this.#services.agents.all().map(({ agent }) => agent.name);
    const meant = names.filter((name) => (event.agent ?? name) === name && name !== event.except);

    const deliveries = meant.map((agent) =>
      this.#deliverTo({ ...event, agent }).catch((error: unknown) => {
        if (!isProblem(error, "suspended") || !this.#hold({ ...event, agent })) throw error;
      }),
    );
    await Promise.all(deliveries);
  }

  /**
   * Asks GitHub nothing, so it also reaches an agent whose access has ended or cannot be checked. The event is stored
   * without its repository, which only lets a wait for that pull request have it.
   */
  post(event: Omit<Addressed, "id"> & { id?: string }): void {
    const { id = randomId(), agent, repo, number, kind, facts, ref, last } = event;

    if (this.#services.agents.get(agent)) this.#store({ id, agent, number, kind, facts, ref, last }, repo);
  }

  tellOfOutage(agent: string, outage: Outage): void {
    this.outages.tell(agent, outage);
  }

  /** The id of the newest event: where a reader starts who wants only what comes next. */
  cursor(): number {
    const [row] = this.#services.state.events<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'events'");

    return row?.seq ?? 0;
  }

  async read(agent: string, after: number, { pull, ref }: Filter = {}): Promise<InboxPage> {
    const { state, agents } = this.#services;
    const newest = this.cursor();
    const rows = state.events<{ id: number; json: string }>(
      `SELECT id, letter AS json FROM events WHERE id > ?1 AND agent = ?2
       AND (?3 IS NULL OR (repo_id = ?3 AND number = ?4) OR (repo_id IS NULL AND ref IS NULL))
       AND (?5 IS NULL OR ref = ?5) ORDER BY id LIMIT ${PAGE_SIZE}`,
      after,
      agent,
      pull?.repoId ?? null,
      pull?.number ?? null,
      ref ?? null,
    );

    const superseded = this.#supersededReports(agent, after);
    const events = await Promise.all(
      rows.map(({ id, json }) => this.#show(agent, id, newEventSchema.parse(JSON.parse(json)), superseded.has(id))),
    );
    return {
      events: [...this.#gap(agent, after, newest), ...events.flat()],
      cursor: rows.length === PAGE_SIZE ? Math.max(...rows.map(({ id }) => id)) : newest,
      delayed: agents.isSuspended(agent) ? SUSPENDED : this.outages.delay(agent),
    };
  }

  /** The ids of the waiting reports that a newer one of the same monitor follows, on whichever page. */
  #supersededReports(agent: string, after: number): Set<number> {
    const rows = this.#services.state.events<{ id: number }>(
      `SELECT id FROM (
         SELECT id, max(id) OVER (PARTITION BY ref) AS newest FROM events
         WHERE id > ? AND agent = ? AND letter ->> '$.facts.type' = 'report'
       ) WHERE id < newest`,
      after,
      agent,
    );

    return new Set(rows.map(({ id }) => id));
  }

  async #deliverTo(event: Addressed): Promise<void> {
    const { agent, repo } = event;
    if (!repo) return this.#store(event);

    if (await this.outages.during(agent, unless(["unauthorized"], this.#services.access.checkRef(agent, repo)))) {
      this.outages.reset(agent);
      return this.#store(event, repo);
    }

    for (const listener of this.#onNoAccess) listener(agent, repo);
    // A watch that has fired is no longer among the subscriptions, which have just been told.
    if (event.kind === "watch") this.post({ ...event, facts: NO_ACCESS });
  }

  /** Keeps the event of a suspended agent, and says whether there was room. Otherwise it stays with its sender. */
  #hold(event: Addressed): boolean {
    const { heldEvents } = this.#services.state;
    if (heldEvents.get().some(({ id, agent }) => id === event.id && agent === event.agent)) return true;
    if (heldEvents.get().length >= MAX_HELD) return false;

    heldEvents.set([...heldEvents.get(), event]);
    return true;
  }

  #nextHeld(): Addressed | undefined {
    return this.#services.state.heldEvents.get().find(({ agent }) => !this.#services.agents.isSuspended(agent));
  }

  async #deliverHeld(): Promise<void> {
    const { state, agents } = this.#services;

    for (let event = this.#nextHeld(); event; event = this.#nextHeld()) {
      await this.deliver(event);
      if (!agents.isSuspended(event.agent)) state.heldEvents.set(state.heldEvents.get().filter((one) => one !== event));
    }
  }

  #store(event: Addressed, repo?: RepoRef): void {
    const { state, scheduler } = this.#services;
    const now = Date.now();

    state.events(
      "INSERT OR IGNORE INTO events (agent, letter_id, at, repo_id, number, ref, letter) VALUES (?, ?, ?, ?, ?, ?, ?)",
      event.agent,
      event.id,
      now,
      repo?.id ?? null,
      event.number ?? null,
      event.ref ?? null,
      JSON.stringify(event),
    );
    for (const listener of this.#onEvent) listener(event.agent);

    state.pruneEventsAt.set(state.pruneEventsAt.get() ?? now + KEPT_FOR);
    scheduler.arm();
  }

  /** Access was checked when the event was stored, so an outage holds back neither it nor the events behind it. */
  async #show(agent: string, id: number, event: NewEvent, superseded: boolean): Promise<InboxEvent[]> {
    const { repo, number, kind, ref, last } = event;
    const access = repo && (await this.#services.access.checkOrLastKnown(agent, repo.name));
    if (access?.repo.id !== repo?.id) {
      return last
        ? [withSubscription({ id, kind, text: textForModel({ ...event, facts: NO_ACCESS }), ref, last })]
        : [];
    }

    const pull = repo && number ? { repo, number } : undefined;
    const text = textForModel(event, { superseded });
    return [withSubscription({ id, kind, pr: pull && pullName(pull), text, ref, last }, pull)];
  }

  #gap(agent: string, after: number, newest: number): InboxEvent[] {
    const expired = this.#services.state.expiredEvents.get(agent) ?? 0;
    if (after >= expired && after <= newest) return [];

    const text = textForModel({ facts: { type: "gap", cause: after > newest ? "unknown-cursor" : "expired" } });
    return [{ id: Math.min(Math.max(after, expired), newest), kind: "gap", text }];
  }

  #prune(): void {
    const { events, expiredEvents, pruneEventsAt } = this.#services.state;
    const before = Date.now() - KEPT_FOR;

    const expiring = "SELECT agent, max(id) AS id FROM events WHERE at <= ? GROUP BY agent";
    for (const { agent, id } of events<{ agent: string; id: number }>(expiring, before)) expiredEvents.set(agent, id);
    events("DELETE FROM events WHERE at <= ?", before);

    const [oldest] = events<{ at: number }>("SELECT at FROM events ORDER BY id LIMIT 1");
    pruneEventsAt.set(oldest && Math.max(oldest.at + KEPT_FOR, Date.now() + DAY / 4));
  }
}
