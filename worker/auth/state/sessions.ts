import { RpcTarget } from "cloudflare:workers";
import { type Agent, SCOPES } from "../../core/agent.ts";
import { isProblem } from "../../core/problem.ts";
import { randomId } from "../../core/secrets.ts";
import { DAY, earliest } from "../../core/time.ts";
import type { ObjectContext } from "../../durable/base-object.ts";
import type { Scheduler } from "../../durable/scheduler.ts";
import { readUser } from "../../github/repositories.ts";
import type { AgentRecord, Agents } from "./agents.ts";
import { AUTHORIZATION, type NewCredential } from "./credentials.ts";

export const SESSION_LIFE = 30 * DAY;
const MAX_SESSIONS = 50;
/** No agent's name has a colon. */
const PREFIX = "person:";

export type User = Pick<Agent, "userId" | "login">;

/** Whether this is someone's session, rather than one of their agents. */
export function isPerson({ name }: Pick<Agent, "name">): boolean {
  return name.startsWith(PREFIX);
}

/** The user in person: signed in to a browser, holding a link that will sign one in, or showing a GitHub token. */
export class Sessions extends RpcTarget {
  readonly #agents: Agents;
  readonly #scheduler: Scheduler;

  constructor({ scheduler }: ObjectContext, agents: Agents) {
    super();
    this.#agents = agents;
    this.#scheduler = scheduler;

    scheduler.add({
      name: "end sessions",
      dueAt: () => earliest(this.#all().map(({ expiresAt }) => expiresAt)),
      run: async () => this.#end(this.#all().filter(({ expiresAt = 0 }) => expiresAt <= Date.now())),
    });

    // A browser that is signed out is sent to GitHub, which is what ends the suspension.
    agents.onSuspension((holders, suspended) => {
      if (suspended) for (const { name } of holders.filter(isPerson)) agents.revoke(name);
    });
  }

  async open(
    user: User,
    credential: NewCredential | { like: string },
    tokenHash: string,
    life: number,
  ): Promise<Agent> {
    if ("authorized" in credential) await this.#endIfRevoked();

    const agent = { userId: user.userId, login: user.login, name: PREFIX + randomId(6) };
    const surplus = this.#all().slice(MAX_SESSIONS - 1);

    await this.#agents.put({ agent, scopes: [...SCOPES], tokenHash, expiresAt: Date.now() + life }, credential);
    this.#end(surplus);
    this.#scheduler.arm();
    return agent;
  }

  /** Turns a link into a browser's session. Its hash is replaced at once, so it works only once. */
  async redeem(linkHash: string, tokenHash: string): Promise<boolean> {
    const link = this.#agents.withToken(linkHash);
    if (link)
      await this.#agents.put({ ...link, tokenHash, expiresAt: Date.now() + SESSION_LIFE }, { like: link.agent.name });

    return link !== undefined;
  }

  /** New tokens take the place of the old, and must not revive the agents of a revocation that we never heard of. */
  async #endIfRevoked(): Promise<void> {
    const [holder] = this.#agents.holders(AUTHORIZATION);
    if (!holder) return;

    await readUser(this.#agents.checker(holder.name)).catch((error: unknown) => {
      if (isProblem(error, "unauthorized")) this.#agents.revokeHolders(AUTHORIZATION);
      else if (!isProblem(error, "suspended")) throw error;
    });
  }

  /** Those with the most time left come first. */
  #all(): AgentRecord[] {
    const sessions = this.#agents.records().filter(({ agent }) => isPerson(agent));

    return sessions.sort((left, right) => (right.expiresAt ?? 0) - (left.expiresAt ?? 0));
  }

  #end(sessions: AgentRecord[]): void {
    for (const { agent } of sessions) this.#agents.revoke(agent.name);
  }
}
