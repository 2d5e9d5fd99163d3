import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import { type Ending, endingText } from "../../core/endings.ts";
import { Problem } from "../../core/problem.ts";
import { randomId } from "../../core/secrets.ts";
import { earliest } from "../../core/time.ts";
import type { NewEvent } from "../../durable/account/events.ts";
import type { Services } from "../../durable/account/services.ts";
import { pullRequestOf, repositoryOf } from "../../durable/env.ts";
import { Outbox } from "../../durable/outbox.ts";
import type { Collection } from "../../durable/store.ts";
import { expiryOf, MAX_WATCHES, type Subject, sameSubject, subjectName, type Watch } from "../rules/watch.ts";

/** The user's watches. The object that sees the subject decides when one fires; this one sees that it does so once. */
export class Watches extends RpcTarget {
  readonly #services: Services;
  readonly #watches: Collection<Watch>;
  readonly #errands: Outbox<{ letter: NewEvent } | { ended: Watch }>;

  constructor(services: Services) {
    super();
    const { objectContext, agents, inbox } = services;
    this.#services = services;
    this.#watches = objectContext.store.collection("watches");

    this.#errands = new Outbox(objectContext, "watch errands", (errand) => {
      if ("letter" in errand) return inbox.deliver(errand.letter);

      const { id, subject } = errand.ended;
      return subject.kind === "pull"
        ? pullRequestOf(objectContext.env, subject).actions.watches.remove(id)
        : repositoryOf(objectContext.env, subject.repo).builds.remove(id);
    });

    objectContext.scheduler.add({
      name: "expire watches",
      dueAt: () => earliest(this.everyone().map(expiryOf)),
      run: async () => this.#expire(),
    });
    agents.onRevoke(({ agent }) => {
      for (const { id } of this.#of(agent)) this.stop(agent, id);
    });
    agents.onNewToken((name, narrower) => narrower && this.end(name, "narrowed"));
  }

  /** Watching the same thing again is the same watch. The caller then hands it to the subject's object. */
  add(agent: Agent, subject: Subject): { watch: Watch; cursor: number } {
    const held = this.#of(agent);
    const existing = held.find((watch) => sameSubject(watch.subject, subject));
    if (!existing && held.length >= MAX_WATCHES) {
      throw new Problem("input", `You have ${MAX_WATCHES} watches, which is the limit. Stop some first.`);
    }

    const watch = existing ?? { id: `watch-${randomId(12)}`, agent, subject, startedAt: Date.now() };
    this.#watches.set(watch.id, watch);
    this.#services.objectContext.scheduler.arm();
    return { watch, cursor: this.#services.inbox.cursor() };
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
  stop(agent: Agent, id: string): boolean {
    const watch = this.#watches.get(id);
    if (watch?.agent.name !== agent.name) return false;

    this.#watches.delete(id);
    this.#errands.send(id, { ended: watch });
    return true;
  }

  everyone(): Watch[] {
    return [...this.#watches.all().values()];
  }

  /** Ends an agent's watches in one repository, or in all, each with a last event. */
  end(name: string, why: Ending, repoId?: number): void {
    for (const { id, agent, subject } of this.#of({ name })) {
      if (repoId !== undefined && subject.repo.id !== repoId) continue;

      const pull = subject.kind === "pull" ? { repoId: subject.repo.id, number: subject.number } : undefined;
      const event = { id, agent: name, kind: "watch", ref: id, last: true } as const;
      this.stop(agent, id);
      this.#services.inbox.post({ ...event, pull, text: endingText({ ...event, number: pull?.number }, why) });
    }
  }

  async fire(id: string, news: string): Promise<void> {
    const watch = this.#watches.get(id);
    if (!watch) return;

    this.#tell(watch, news);
    await this.#errands.flush();
  }

  #tell({ id, agent, subject }: Watch, news: string): void {
    const text = `[Watch] ${subjectName(subject)} ${news}`;
    const number = subject.kind === "pull" ? subject.number : undefined;

    this.#watches.delete(id);
    this.#errands.send(id, {
      letter: { id, agent: agent.name, repo: subject.repo, number, kind: "watch", text, ref: id, last: true },
    });
  }

  #expire(): void {
    for (const watch of this.#watches.all().values()) {
      if (expiryOf(watch) <= Date.now()) this.#tell(watch, "had no news for a day, so this watch has expired.");
    }
  }

  #of({ name }: Pick<Agent, "name">): Watch[] {
    return this.everyone().filter(({ agent }) => agent.name === name);
  }
}
