import { RpcTarget } from "cloudflare:workers";
import { permits, type Scope } from "../../core/agent.ts";
import { isBarrier, isProblem, unless } from "../../core/problem.ts";
import { ownerOf, type RepoRef } from "../../core/reference.ts";
import type { ObjectContext } from "../../durable/base-object.ts";
import { Cache } from "../../durable/cache.ts";
import { type Env, installationOf } from "../../durable/env.ts";
import type { Scheduler } from "../../durable/scheduler.ts";
import { briefly } from "../../durable/time-limit.ts";
import { type Access, listAccess, readAccess, readPushable } from "../../github/repositories.ts";
import type { Agents } from "./agents.ts";
import { PROOF_LIFE, REFUSAL_LIFE, type TokenRights } from "./token-rights.ts";

/** One under the agent's token, and for a public repository one under the team's. A loop can try any number of names. */
const REFUSAL_REQUESTS = 2;

/** `life` is shorter than the rest where it rests on a list that was read earlier. */
type Proven = Access & { life?: number };

/** Where the user's role is enough for a scope and their token is not, `permission` is "read" and `weakToken` is set. */
export type Granted = Access & { weakToken?: boolean };

function granted(access: Access, tokenAllows: boolean): Granted {
  return tokenAllows || access.permission === "read" ? access : { ...access, permission: "read", weakToken: true };
}

function lifeOf(access: Proven | null): number {
  return access ? (access.life ?? PROOF_LIFE) : REFUSAL_LIFE;
}

/** Where GitHub gives no answer in time, its last one stands. Without one, there is only the wait. */
async function orLastKnown<T>(asking: Promise<T>, last: () => Promise<T | undefined>): Promise<T> {
  try {
    return await briefly(asking);
  } catch (error) {
    if (!isProblem(error, "outage", "rate-limited", "suspended")) throw error;
    return (await last()) ?? asking;
  }
}

/** What each of the user's GitHub tokens may see, and so what their agents may see through us. */
export class AccessCache extends RpcTarget {
  readonly #env: Env;
  readonly #scheduler: Scheduler;
  readonly #agents: Agents;
  readonly #rights: TokenRights;
  /** Why an organisation refused a token when it was last asked. */
  readonly #barriers = new Map<string, string>();
  readonly #byName: Cache<Proven | null>;
  readonly #lists: Cache<Access[]>;

  constructor({ env, store, scheduler }: ObjectContext, agents: Agents, rights: TokenRights) {
    super();
    this.#env = env;
    this.#scheduler = scheduler;
    this.#agents = agents;
    this.#rights = rights;
    this.#byName = new Cache(store, "access", { life: lifeOf, size: 2000 });
    this.#lists = new Cache(store, "access-lists", { life: () => PROOF_LIFE, size: 20 });

    agents.onSuspension(() => this.expire());
  }

  /** Gives nothing alike for a repository that does not exist, is not ours, or is not this agent's to see. */
  async check(agent: string, repoName: string, scope: Scope = "read"): Promise<Granted | undefined> {
    const access = await this.#byName.get(this.#keyOf(agent, repoName), async () => {
      const proven = await this.#prove(agent, repoName);
      if (!proven) this.#agents.charge(agent, REFUSAL_REQUESTS);
      return proven;
    });

    return access && this.#agents.reaches(agent, access.repo) ? this.#withinToken(agent, access, scope) : undefined;
  }

  /** The cause and cure, where it was single sign-on or an IP allow list that made `check` give nothing. */
  barrier(agent: string, repoName: string): string | undefined {
    return this.#barriers.get(this.#ownerKeyOf(agent, repoName));
  }

  /** For a repository that we already know. Its name may since have passed to another. */
  async checkRef(agent: string, repo: RepoRef, scope?: Scope): Promise<Granted | undefined> {
    const access = await this.check(agent, repo.name, scope);

    return access?.repo.id === repo.id ? access : undefined;
  }

  /** Whether the agent's monitors and claims may go on. The token's proof must be as young as the user's. */
  async mayKeepWriting(agent: string, access: Access): Promise<boolean> {
    if (!permits(access.permission, "push")) return false;
    if (access.archived || this.#rights.isOurApps(agent)) return true;

    const provenAt = this.#byName.last(this.#keyOf(agent, access.repo.name))?.at;
    return (await unless(["rate-limited"], this.#rights.allows(agent, access, "write", provenAt))) ?? true;
  }

  /** Every repository of ours that the agent may see. */
  async visible(agent: string, scope: Scope = "read"): Promise<Granted[]> {
    let listed = await this.#list(agent);
    const listedAt = this.#lists.last(this.#agents.credentialOf(agent))?.at ?? 0;
    const { covered, recent } = await this.#coverage(agent, listed, listedAt);

    const isListed = (id: number): boolean => listed.some(({ repo }) => repo.id === id);
    if (!recent.every(isListed)) listed = await this.#list(agent, () => false);

    const reached = listed.filter(({ repo }) => covered.has(repo.id) && this.#agents.reaches(agent, repo));
    // An archived repository refuses every write, which says nothing of the token.
    const checked = await Promise.all(
      reached.map((access) => this.#withinToken(agent, access, access.archived ? "read" : scope)),
    );
    return checked.filter((access) => access !== undefined);
  }

  /** Like `check`, for a call that only takes something away, and so must work while GitHub does not. */
  checkOrLastKnown(agent: string, repoName: string, scope: Scope = "read"): Promise<Granted | undefined> {
    const last = async (): Promise<Access | undefined> => (await this.#lastKnown(agent, [repoName], scope))[0];

    return orLastKnown(this.check(agent, repoName, scope), last);
  }

  /** Like `visible`, for such a call. */
  visibleOrLastKnown(agent: string, scope: Scope = "read"): Promise<Granted[]> {
    const names = this.lastKnown(agent).map(({ name }) => name);

    return orLastKnown(this.visible(agent, scope), () => this.#lastKnown(agent, names, scope));
  }

  /** The same as ids by owner, which is all that the index needs and a fraction of the size. */
  async visibleIds(agent: string): Promise<Map<number, number[]>> {
    const byOwner = Map.groupBy(await this.visible(agent), ({ repo }) => repo.ownerId);

    return new Map([...byOwner].map(([ownerId, owned]) => [ownerId, owned.map(({ repo }) => repo.id)]));
  }

  /** When GitHub must next be asked whether the agent may see this repository. */
  provenUntil(agent: string, repoName: string): number {
    const held = this.#agents.get(agent) && this.#byName.last(this.#keyOf(agent, repoName));

    return held?.value ? held.at + lifeOf(held.value) : 0;
  }

  /**
   * Proves access anew to many repositories, with one query for each token that has a proof due. Checks made meanwhile
   * share that query, and it is they that report a failure.
   */
  async renew(wanted: { agent: string; repo: RepoRef }[]): Promise<void> {
    const enrolled = wanted.filter(({ agent }) => this.#agents.get(agent));
    const byToken = Map.groupBy(enrolled, ({ agent }) => this.#agents.credentialOf(agent));

    const renewals = [...byToken.values()].flatMap((group) => {
      const due = group.find(({ agent, repo }) => this.provenUntil(agent, repo.name) <= Date.now());
      const repos = group.map(({ repo }) => repo);

      return due ? this.#renew(due.agent, repos) : [];
    });

    await Promise.allSettled(renewals);
  }

  /** The last list of the agent's GitHub token, however old. It asks GitHub nothing, and proves nothing. */
  lastKnown(agent: string): RepoRef[] {
    return this.#lists.last(this.#agents.credentialOf(agent))?.value.map(({ repo }) => repo) ?? [];
  }

  /** GitHub has said that the user's access changed, to one repository or to any. */
  expire(repoId?: number): void {
    this.#byName.expire((key) => repoId === undefined || (this.#byName.last(key)?.value?.repo.id ?? repoId) === repoId);
    this.#lists.expire();

    // Renewing asks the installation, which is the caller. By way of the alarm, the chain of calls ends here.
    this.#scheduler.arm();
  }

  /** What GitHub last said of each of these, in the token's list or when asked about that one. */
  async #lastKnown(agent: string, repoNames: string[], scope: Scope): Promise<Granted[]> {
    const list = this.#lists.last(this.#agents.credentialOf(agent));
    const listed = new Map(list?.value.map((access) => [this.#keyOf(agent, access.repo.name), access]));

    const known = repoNames.flatMap((name) => {
      const key = this.#keyOf(agent, name);
      const answer = this.#byName.last(key);
      return (answer && answer.at >= (list?.at ?? 0) ? answer.value : listed.get(key)) ?? [];
    });

    const { covered } = await this.#coverage(agent, known);
    return known
      .filter(({ repo }) => covered.has(repo.id) && this.#agents.reaches(agent, repo))
      .filter((access) => !this.#rights.wasRefused(agent, access, "read"))
      .map((access) => granted(access, !this.#rights.wasRefused(agent, access, scope)));
  }

  async #withinToken(agent: string, access: Access, scope: Scope): Promise<Granted | undefined> {
    const [reads, allowed] = await Promise.all([
      this.#rights.allows(agent, access, "read"),
      access.permission !== "read" && this.#rights.allows(agent, access, scope),
    ]);

    return reads ? granted(access, allowed) : undefined;
  }

  /** Whatever the query does not confirm is asked about alone, so it never takes access away by itself. */
  #renew(agent: string, wanted: RepoRef[]): Promise<unknown>[] {
    const repos = new Map(wanted.map((repo) => [this.#keyOf(agent, repo.name), repo]));
    const confirmed = unless(["forbidden", "rate-limited"], this.#confirm(agent, [...repos.values()]));

    return [...repos].map(([key, { id, name }]) =>
      this.#byName.read(
        key,
        async () => (await confirmed)?.find(({ repo }) => repo.id === id) ?? this.#prove(agent, name),
      ),
    );
  }

  async #confirm(agent: string, repos: RepoRef[]): Promise<Access[]> {
    const pushable = await readPushable(this.#agents.checker(agent), repos);
    const { covered } = await this.#coverage(agent, pushable);

    return pushable.filter(({ repo }) => covered.has(repo.id));
  }

  /** The ids of the repositories that we cover under these owners, and of those taken on `since` then. */
  async #coverage(
    agent: string,
    among: Access[],
    since = Date.now(),
  ): Promise<{ covered: Set<number>; recent: number[] }> {
    const visitor = this.#agents.get(agent)?.agent.userId;
    const owners = [...new Set(among.map(({ repo }) => repo.ownerId))];
    const lists = await Promise.all(
      owners.map((ownerId) => installationOf(this.#env, { ownerId }).coverage.ids(since, visitor)),
    );

    return { covered: new Set(lists.flatMap(({ all }) => all)), recent: lists.flatMap(({ recent }) => recent) };
  }

  async #prove(agent: string, repoName: string): Promise<Proven | null> {
    const startedAt = Date.now();
    const access = await this.#read(agent, repoName);

    const visitor = this.#agents.get(agent)?.agent.userId;
    if (!access || !(await installationOf(this.#env, access.repo).coverage.covers(access.repo, visitor))) return null;
    if (access.permission !== "read") return access;

    // Anyone can read a public repository. Only its members and collaborators have it in their own list.
    const includes = (listed: Access[]): boolean => listed.some(({ repo }) => repo.id === access.repo.id);
    if (!includes(await this.#list(agent, includes))) return null;

    const listedAt = this.#lists.last(this.#agents.credentialOf(agent))?.at ?? 0;
    return { ...access, life: PROOF_LIFE - Math.max(0, startedAt - listedAt) };
  }

  async #read(agent: string, repoName: string): Promise<Access | undefined> {
    const key = this.#ownerKeyOf(agent, repoName);

    try {
      const access = await readAccess(this.#agents.checker(agent), repoName);
      this.#barriers.delete(key);
      return access;
    } catch (error) {
      if (!isBarrier(error)) throw error;
      this.#barriers.set(key, error.message);
      return undefined;
    }
  }

  #list(agent: string, usable?: (listed: Access[]) => boolean): Promise<Access[]> {
    return this.#lists.get(this.#agents.credentialOf(agent), () => listAccess(this.#agents.checker(agent)), usable);
  }

  #ownerKeyOf(agent: string, repoName: string): string {
    return this.#keyOf(agent, ownerOf(repoName));
  }

  #keyOf(agent: string, repoName: string): string {
    return `${this.#agents.credentialOf(agent)} ${repoName.toLowerCase()}`;
  }
}
