import { RpcTarget } from "cloudflare:workers";
import { Problem } from "../../problem.ts";
import type { Caller } from "../../rules/agent.ts";
import type { Ground } from "../shell.ts";
import type { Collection } from "../store.ts";
import type { Credentials } from "./credentials.ts";

const MAX_AGENTS = 200;

interface AgentRecord extends Caller {
  tokenHash: string;
  credentialId: string;
  createdAt: number;
}

/** The user's agents, by name. Of each one's token, only a hash is kept. */
export class Agents extends RpcTarget {
  readonly #credentials: Credentials;
  readonly #agents: Collection<AgentRecord>;
  readonly #onRevoke: ((caller: Caller) => void)[] = [];

  constructor({ store }: Ground, credentials: Credentials) {
    super();
    this.#credentials = credentials;
    this.#agents = store.collection("agents");
  }

  /** Makes an agent, or gives one of that name a new token and new rights. */
  async put(caller: Caller, tokenHash: string, githubToken: string): Promise<void> {
    const { name } = caller.agent;
    if (!this.#agents.get(name) && this.#agents.all().size >= MAX_AGENTS) {
      throw new Problem("input", `You have ${MAX_AGENTS} agents, which is the limit. Revoke one first.`);
    }

    const credentialId = await this.#credentials.add(githubToken);
    const previous = this.#agents.get(name);
    this.#agents.set(name, { ...caller, tokenHash, credentialId, createdAt: previous?.createdAt ?? Date.now() });
    if (previous) this.#dropIfUnused(previous.credentialId);
  }

  authenticate(tokenHash: string): Caller | undefined {
    const found = this.#agents
      .all()
      .values()
      .find((record) => record.tokenHash === tokenHash);

    return found && callerOf(found);
  }

  get(name: string): Caller | undefined {
    const record = this.#agents.get(name);

    return record && callerOf(record);
  }

  all(): Caller[] {
    return [...this.#agents.all().values()].map(callerOf);
  }

  revoke(name: string): boolean {
    const record = this.#agents.get(name);
    if (!record) return false;

    this.#agents.delete(name);
    this.#dropIfUnused(record.credentialId);
    for (const listener of this.#onRevoke) listener(callerOf(record));
    return true;
  }

  onRevoke(listener: (caller: Caller) => void): void {
    this.#onRevoke.push(listener);
  }

  credentialOf(name: string): string {
    const record = this.#agents.get(name);
    if (!record) throw new Problem("unauthorized", "This agent's token was revoked. Sign in again.");

    return record.credentialId;
  }

  githubToken(name: string): Promise<string> {
    return this.#credentials.token(this.credentialOf(name));
  }

  pause(name: string, until: number): void {
    this.#credentials.pause(this.credentialOf(name), until);
  }

  #dropIfUnused(credentialId: string): void {
    const used = this.#agents
      .all()
      .values()
      .some((record) => record.credentialId === credentialId);
    if (!used) this.#credentials.delete(credentialId);
  }
}

function callerOf({ agent, scopes, repos }: AgentRecord): Caller {
  return { agent, scopes, repos };
}
