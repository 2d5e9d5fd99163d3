import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import type { NewEvent } from "../../core/event.ts";
import { Problem } from "../../core/problem.ts";
import { randomId } from "../../core/secrets.ts";
import { earliest } from "../../core/time.ts";
import type { Services } from "../../durable/account/services.ts";
import type { Subscription } from "../../durable/account/subscriptions.ts";
import { pullRequestOf, repositoryOf } from "../../durable/env.ts";
import type { Outbox } from "../../durable/outbox.ts";
import { expiryOf, MAX_WATCHES, type Subject, sameSubject, type Watch } from "../rules/watch.ts";

/** The user's watches. The object that sees the subject decides when one fires; this one sees that it does so once. */
export class Watches extends RpcTarget {
  readonly #services: Services;
  readonly #outbox: Outbox<{ event: NewEvent } | { ended: Watch }>;

  constructor(services: Services) {
    super();
    const { env, state, scheduler, inbox, subscriptions } = services;
    this.#services = services;

    this.#outbox = state.watchMessages((message) => {
      if ("event" in message) return inbox.deliver(message.event);

      const { id, subject } = message.ended;
      return subject.kind === "pull"
        ? pullRequestOf(env, subject).watches.remove(id)
        : repositoryOf(env, subject.repo).builds.remove(id);
    });

    scheduler.add({
      name: "expire watches",
      dueAt: () => earliest(this.#all().map(expiryOf)),
      run: async () => this.#expire(),
    });
    subscriptions.register({
      endsOn: ["revoked", "narrowed", "signed-out", "no-access", "archived"],
      lastEvent: "watch",
      list: () => this.#all().map(subscriptionOf),
      stop: (ended) => {
        for (const { agent, ref } of ended) this.stop({ name: agent }, ref);
      },
    });
  }

  /** Watching the same thing again is the same watch. The caller then hands it to the subject's object. */
  add(agent: Agent, subject: Subject): { watch: Watch; cursor: number } {
    const { state, scheduler, inbox } = this.#services;
    const held = this.#of(agent);
    const existing = held.find((watch) => sameSubject(watch.subject, subject));
    if (!existing && held.length >= MAX_WATCHES) {
      throw new Problem("input", `You have ${MAX_WATCHES} watches, which is the limit. Stop some first.`);
    }

    const watch = existing ?? { id: `watch-${randomId(12)}`, agent, subject, startedAt: Date.now() };
    state.watches.set(watch.id, watch);
    scheduler.arm();
    return { watch, cursor: inbox.cursor() };
  }

  /** Leaves out those in repositories that the agent can no longer see. */
  async list(agent: Agent): Promise<Watch[]> {
    const held = this.#of(agent);
    const access = await Promise.all(
      held.map(({ subject }) => this.#services.access.checkRef(agent.name, subject.repo)),
    );

    return held.filter((_, index) => access[index]);
  }

  /** Says whether the agent had such a watch. */
  stop({ name }: Pick<Agent, "name">, id: string): boolean {
    const watch = this.#services.state.watches.get(id);
    if (watch?.agent.name !== name) return false;

    this.#services.state.watches.delete(id);
    this.#outbox.send(id, { ended: watch });
    return true;
  }

  async fire(id: string, detail: string): Promise<void> {
    const watch = this.#services.state.watches.get(id);
    if (!watch) return;

    this.#tell(watch, detail);
    await this.#outbox.flush();
  }

  #tell(watch: Watch, detail: string): void {
    const { id, subject } = watch;
    const facts = { type: "watch", run: subject.kind === "build" ? subject.run : undefined, detail } as const;

    this.#services.state.watches.delete(id);
    this.#outbox.send(id, { event: { ...subscriptionOf(watch), id, kind: "watch", facts, last: true } });
  }

  #expire(): void {
    for (const watch of this.#all()) {
      if (expiryOf(watch) <= Date.now()) this.#tell(watch, "had no news for a day, so this watch has expired.");
    }
  }

  #all(): Watch[] {
    return [...this.#services.state.watches.all().values()];
  }

  #of({ name }: Agent): Watch[] {
    return this.#all().filter(({ agent }) => agent.name === name);
  }
}

function subscriptionOf({ id, agent, subject }: Watch): Subscription & { ref: string } {
  const number = subject.kind === "pull" ? subject.number : undefined;

  return { agent: agent.name, repo: subject.repo, number, ref: id };
}
