import { RpcTarget } from "cloudflare:workers";
import type { AccessCache } from "../../auth/state/access.ts";
import type { Agents } from "../../auth/state/agents.ts";
import type { Agent } from "../../core/agent.ts";
import { type Ending, endingText } from "../../core/endings.ts";
import { Problem, unless } from "../../core/problem.ts";
import { monitorId, type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import { randomId } from "../../core/secrets.ts";
import type { ObjectContext } from "../base-object.ts";
import { pullRequestOf } from "../env.ts";
import { Outbox } from "../outbox.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Collection } from "../store.ts";
import { briefly } from "../time-limit.ts";
import type { Notice } from "./events.ts";

interface Listed {
  agent: Agent;
  pull: PullRef;
}

function keyOf(name: string, pull: PullRef): string {
  return `${name} ${pullKey(pull)}`;
}

/** Where the user's agents have monitors. The pull requests hold the monitors themselves. */
export class MonitorList extends RpcTarget {
  readonly #agents: Agents;
  readonly #scheduler: Scheduler;
  readonly #access: AccessCache;
  readonly #listed: Collection<Listed>;
  readonly #stops: Outbox<Listed>;
  readonly #onEnd: ((notice: Notice) => void)[] = [];

  constructor(objectContext: ObjectContext, agents: Agents, access: AccessCache) {
    super();
    this.#agents = agents;
    this.#scheduler = objectContext.scheduler;
    this.#access = access;
    this.#listed = objectContext.store.collection("monitors");
    this.#stops = new Outbox(objectContext, "stop monitors", ({ agent, pull }) =>
      pullRequestOf(objectContext.env, pull).monitors.drop(agent),
    );

    agents.onRevoke(({ agent }) => this.#stop(this.#all(agent.name)));
    agents.onNewToken((name, narrower) => (narrower ? this.end(name, "narrowed") : objectContext.scheduler.arm()));
  }

  onEnd(listener: (notice: Notice) => void): void {
    this.#onEnd.push(listener);
  }

  note(agent: Agent, pull: PullRef, monitoring: boolean): void {
    if (monitoring) this.#listed.set(keyOf(agent.name, pull), { agent, pull });
    else this.#listed.delete(keyOf(agent.name, pull));

    if (!this.#agents.get(agent.name)) this.#stop(this.#all(agent.name));
    this.#scheduler.arm();
  }

  /** The pull requests that an agent monitors and may still see. Its other monitors end. */
  async of(name: string): Promise<PullRef[]> {
    const repos = new Map(this.#all(name).map(({ pull }) => [pull.repo.id, pull.repo]));
    const checks = [...repos.values()].map(async (repo) => {
      const access = await this.#access.checkRef(name, repo);
      if (access) this.follow(name, access.repo);
      else this.end(name, "no-access", repo.id);
    });

    await Promise.all(checks);
    return this.listed(name);
  }

  /** Like `of`, for stopping them. Where GitHub does not answer, they are as its last answer left them. */
  async ofLastKnown(name: string): Promise<PullRef[]> {
    return (await unless(["outage", "rate-limited"], briefly(this.of(name)))) ?? this.listed(name);
  }

  /** Like `of`, without asking what the agent may still see. */
  listed(name: string): PullRef[] {
    return this.#all(name).map(({ pull }) => pull);
  }

  everyone(): Listed[] {
    return [...this.#listed.all().values()];
  }

  /** Refuses a start in an archived repository, and gives the number of the agent's monitors. */
  async beforeStart(name: string, repo: RepoRef): Promise<number> {
    if ((await this.#access.checkRef(name, repo))?.archived) {
      throw new Problem("refused", `${repo.name} is archived, so there is nothing to monitor.`);
    }

    // A stop that is still on its way would end the new monitor.
    await this.#stops.flush();

    return this.#all(name).length;
  }

  /** Ends an agent's monitors in one repository, or in all, each with a last event. */
  end(name: string, why: Ending, repoId?: number): void {
    const ended = this.#all(name).filter(({ pull }) => repoId === undefined || pull.repo.id === repoId);
    this.#stop(ended);

    for (const { pull } of ended) {
      const { repo, number } = pull;
      const event = { id: randomId(), agent: name, kind: "report", ref: monitorId(pull), last: true } as const;
      const notice = { ...event, text: endingText({ ...event, number }, why), pull: { repoId: repo.id, number } };

      for (const listener of this.#onEnd) listener(notice);
    }
  }

  /** Keeps up with a rename or a transfer, before the old name can pass to another repository. */
  follow(name: string, repo: RepoRef): void {
    for (const { agent, pull } of this.#all(name)) {
      if (pull.repo.id === repo.id) this.#listed.set(keyOf(name, pull), { agent, pull: { repo, number: pull.number } });
    }
  }

  #stop(ended: Listed[]): void {
    const stops = ended.map((message) => ({ lane: keyOf(message.agent.name, message.pull), message }));

    for (const { lane } of stops) this.#listed.delete(lane);
    this.#stops.sendAll(stops);
  }

  #all(name: string): Listed[] {
    return this.everyone().filter(({ agent }) => agent.name === name);
  }
}
