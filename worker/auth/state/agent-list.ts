import { RpcTarget } from "cloudflare:workers";
import { agentName } from "../../core/agent.ts";
import { pullName } from "../../core/reference.ts";
import type { MonitorList } from "../../durable/account/monitor-list.ts";
import type { Services } from "../../durable/account/services.ts";
import type { AgentListing } from "../contract.ts";

/** The user's agents as a list to show. */
export class AgentList extends RpcTarget {
  readonly #services: Services;
  readonly #monitors: MonitorList;

  constructor(services: Services, monitors: MonitorList) {
    super();
    this.#services = services;
    this.#monitors = monitors;
  }

  /** The agents that have a socket or a wait open, and whether each was last known to see one of these repositories. */
  connected(repoIds: number[]): { agent: string; shares: boolean }[] {
    const { access, agents, sockets } = this.#services;
    const wanted = new Set(repoIds);
    const connected = agents.all().filter(({ agent }) => sockets.of(agent.name).length > 0);

    return connected.map(({ agent }) => ({
      agent: agentName(agent),
      shares: access.lastKnown(agent.name).some((repo) => wanted.has(repo.id) && agents.reaches(agent.name, repo)),
    }));
  }

  /** The last call or ping of each agent. A laptop that sleeps leaves its socket open, so that is no sign of life. */
  lastHeard(): { agent: string; at: number; connected: boolean }[] {
    const { ctx, agents, sockets } = this.#services;

    return agents.records().map((record) => {
      const open = sockets.of(record.agent.name);
      const pings = open.map((socket) => ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? 0);

      const at = Math.max(agents.lastUsedAt(record), ...pings);
      return { agent: agentName(record.agent), at, connected: open.length > 0 };
    });
  }

  /** It names no repository that `viewer` may not see, whatever the listed agent may. Revoking starts here. */
  async list(viewer: string): Promise<AgentListing[]> {
    const { access, agents, sockets } = this.#services;
    const visible = new Set((await access.visibleOrLastKnown(viewer)).map(({ repo }) => repo.id));
    const records = agents.records().filter(({ expiresAt }) => !expiresAt);

    return records.map(({ agent, scopes, repos, createdAt, usedAt }) => ({
      agent: agentName(agent),
      name: agent.name,
      scopes,
      repos: repos?.filter(({ id }) => id && visible.has(id)).map(({ name }) => name),
      createdAt,
      usedAt,
      connected: sockets.of(agent.name).length > 0,
      monitors: this.#monitors.listed(agent.name).flatMap((pull) => (visible.has(pull.repo.id) ? pullName(pull) : [])),
    }));
  }
}
