import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { Services } from "../../durable/account/services.ts";
import { revokedSince } from "../../durable/account/sockets.ts";
import { accountOf, type Env } from "../../durable/env.ts";
import { accept, isOpen, REVOKED, TRY_AGAIN, tooMany } from "../../durable/websockets.ts";
import type { RunnerMessage } from "../contract.ts";
import type { Runner } from "../rules/takers.ts";

export const RUNNER_PATH = "/runner";
const MAX_RUNNERS = 100;
/** An inbox's sockets are tagged with their agent's name, and no agent's has a colon. */
const TAG = "runner:";

export interface ConnectedRunner extends Runner {
  repo: RepoRef;
  connectedAt: number;
}

export interface Listener {
  agent: Agent;
  /** A long wait of its own has just run out, and it may be about to start the next. */
  betweenWaits: boolean;
}

/** Asks an account for a runner's socket. The caller has checked the runner's access to the repository. */
export function openRunnerSocket(env: Env, runner: ConnectedRunner, tokenHash: string): Promise<Response> {
  const query = new URLSearchParams({ runner: JSON.stringify(runner), tokenHash });

  return accountOf(env, runner.agent).fetch(`https://account${RUNNER_PATH}?${query}`, {
    headers: { Upgrade: "websocket" },
  });
}

/** Who of the user's listens: runners, over sockets that only wake them, and live agents. */
export class Runners extends RpcTarget {
  readonly #services: Services;

  constructor(services: Services) {
    super();
    this.#services = services;

    const close = (name: string, code = REVOKED, reason = "The token was revoked."): void => {
      for (const { socket, runner } of this.#all()) {
        if (runner.agent.name === name) socket.close(code, reason);
      }
    };
    services.agents.onRevoke(({ agent }) => close(agent.name));
    services.agents.onNewToken(close);
    // Its rights are checked when it connects again.
    services.agents.onNewRights((name, narrower) => narrower && close(name, TRY_AGAIN, "Its rights have changed."));
  }

  open(request: Request): Response {
    const { ctx, agents } = this.#services;
    const query = new URL(request.url).searchParams;
    const refusal = revokedSince(agents, query.get("tokenHash") ?? "");
    if (refusal) return refusal;
    if (this.#all().length >= MAX_RUNNERS) return tooMany(`You have ${MAX_RUNNERS} runners`);

    const { socket, response } = accept(ctx, TAG, JSON.parse(query.get("runner") ?? ""));
    socket.send(JSON.stringify({ type: "waiting" } satisfies RunnerMessage));
    return response;
  }

  connected(repoIds: number[]): ConnectedRunner[] {
    return this.#all().flatMap(({ runner }) => (repoIds.includes(runner.repo.id) ? runner : []));
  }

  /** Says whether the repository has any runner here. */
  tell(repoId: number, message: RunnerMessage): boolean {
    const sockets = this.#all().filter(({ runner }) => runner.repo.id === repoId);
    for (const { socket } of sockets) socket.send(JSON.stringify(message));

    return sockets.length > 0;
  }

  /** The agents that could work in the repository, and that read their inbox now or have had events `since` then. */
  liveAgents(repo: RepoRef, since: number): Listener[] {
    const { agents, sockets } = this.#services;

    return agents.all().flatMap(({ agent, scopes }) => {
      const presence = sockets.presenceOf(agent.name, since);
      const isAble = presence !== "gone" && scopes.includes("write") && agents.reaches(agent.name, repo);

      return isAble ? { agent, betweenWaits: presence === "between-waits" } : [];
    });
  }

  #all(): { socket: WebSocket; runner: ConnectedRunner }[] {
    const sockets = this.#services.ctx.getWebSockets(TAG).filter(isOpen);

    return sockets.map((socket) => ({ socket, runner: socket.deserializeAttachment() }));
  }
}
