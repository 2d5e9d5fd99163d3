import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import { Problem, unless } from "../../core/problem.ts";
import { monitorId, type PullRef, pullKey, type RepoRef } from "../../core/reference.ts";
import { pullRequestOf } from "../env.ts";
import type { Outbox } from "../outbox.ts";
import { briefly } from "../time-limit.ts";
import type { Services } from "./services.ts";

interface Listed {
  agent: Agent;
  pull: PullRef;
}

function keyOf({ agent, pull }: Listed): string {
  return `${agent.name} ${pullKey(pull)}`;
}

/** Where the user's agents have monitors. The pull requests hold the monitors themselves. */
export class MonitorList extends RpcTarget {
  readonly #services: Services;
  readonly #stops: Outbox<Listed>;

  constructor(services: Services) {
    super();
    const { env, state, subscriptions } = services;
    this.#services = services;
    this.#stops = state.monitorStops(({ agent, pull }) => pullRequestOf(env, pull).monitors.drop(agent));

    subscriptions.register({
      endsOn: ["revoked", "narrowed", "signed-out", "no-access", "archived", "read-only"],
      lastEvent: "report",
      list: () =>
        this.#all().map((listed) => ({
          ...listed.pull,
          agent: listed.agent.name,
          ref: monitorId(listed.pull),
          listed,
        })),
      stop: (ended) => this.#stop(ended.map(({ listed }) => listed)),
      follow: ({ listed, number }, repo) => state.monitors.set(keyOf(listed), { ...listed, pull: { repo, number } }),
    });
  }

  note(agent: Agent, pull: PullRef, monitoring: boolean): void {
    const { state, agents, subscriptions, scheduler } = this.#services;
    if (monitoring) state.monitors.set(keyOf({ agent, pull }), { agent, pull });
    else state.monitors.delete(keyOf({ agent, pull }));

    if (!agents.get(agent.name)) subscriptions.end(agent.name, "revoked");
    scheduler.arm();
  }

  /** The pull requests that an agent monitors and may still see. Its other monitors end. */
  async of(name: string): Promise<PullRef[]> {
    const repos = new Map(this.listed(name).map(({ repo }) => [repo.id, repo]));

    await Promise.all([...repos.values()].map((repo) => this.#services.subscriptions.checkAccess(name, repo)));
    return this.listed(name);
  }

  /** Like `of`, for stopping them. Where GitHub does not answer, they are as its last answer left them. */
  async ofLastKnown(name: string): Promise<PullRef[]> {
    return (await unless(["outage", "rate-limited"], briefly(this.of(name)))) ?? this.listed(name);
  }

  /** Like `of`, without asking what the agent may still see. */
  listed(name: string): PullRef[] {
    return this.#all().flatMap(({ agent, pull }) => (agent.name === name ? pull : []));
  }

  /** Refuses a start in an archived repository, and gives the number of the agent's monitors. */
  async beforeStart(name: string, repo: RepoRef): Promise<number> {
    if ((await this.#services.access.checkRef(name, repo))?.archived) {
      throw new Problem("refused", `${repo.name} is archived, so there is nothing to monitor.`);
    }

    // A stop that is still on its way would end the new monitor.
    await this.#stops.flush();

    return this.listed(name).length;
  }

  #stop(ended: Listed[]): void {
    for (const listed of ended) this.#services.state.monitors.delete(keyOf(listed));
    this.#stops.sendAll(ended.map((message) => ({ lane: keyOf(message), message })));
  }

  #all(): Listed[] {
    return [...this.#services.state.monitors.all().values()];
  }
}
