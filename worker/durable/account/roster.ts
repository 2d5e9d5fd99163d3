import { RpcTarget } from "cloudflare:workers";
import type { Caller } from "../../rules/agent.ts";
import { pullName } from "../../rules/reference.ts";
import type { Parts } from "./parts.ts";
import { isPerson } from "./sessions.ts";

export interface Listing extends Caller {
  createdAt: number;
  usedAt?: number;
  connected: boolean;
  monitors: string[];
}

/** The user's agents as a list to show. */
export class Roster extends RpcTarget {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    super();
    this.#parts = parts;
  }

  /** The names of the agents that have a socket or a wait open. */
  connected(): string[] {
    const { agents, sockets } = this.#parts;

    return agents
      .all()
      .map(({ agent }) => agent.name)
      .filter((name) => sockets.of(name).length > 0);
  }

  /** It names no repository that `viewer` may not see, whatever the listed agent may. */
  async list(viewer: string): Promise<Listing[]> {
    const { access, agents, monitors, sockets } = this.#parts;
    const visible = new Set((await access.visible(viewer)).map(({ repo }) => repo.id));
    const records = agents.records().filter(({ agent }) => !isPerson(agent));

    return records.map(({ agent, scopes, repos, createdAt, usedAt }) => ({
      agent,
      scopes,
      repos: repos?.filter(({ id }) => id && visible.has(id)).map(({ name }) => name),
      createdAt,
      usedAt,
      connected: sockets.of(agent.name).length > 0,
      monitors: monitors.listed(agent.name).flatMap((pull) => (visible.has(pull.repo.id) ? pullName(pull) : [])),
    }));
  }
}
