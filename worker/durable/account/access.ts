import { RpcTarget } from "cloudflare:workers";
import { type Access, listAccess, readAccess, readPushable } from "../../github/repositories.ts";
import { isProblem, unless } from "../../problem.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { MINUTE, SECOND } from "../../rules/time.ts";
import { Cache } from "../cache.ts";
import { type Env, installationOf } from "../env.ts";
import { briefly } from "../patience.ts";
import type { Scheduler } from "../scheduler.ts";
import type { Ground } from "../shell.ts";
import type { Agents } from "./agents.ts";

const LIFE = 5 * MINUTE;
/** A "no" is kept only long enough to stop a loop, so that new access works at once. */
const REFUSAL_LIFE = 5 * SECOND;
/** One under the agent's token, and for a public repository one under the team's. A loop can try any number of names. */
const REFUSAL_REQUESTS = 2;

/** `life` is shorter than the rest where it rests on a list that was read earlier. */
type Proven = Access & { life?: number };

function lifeOf(access: Proven | null): number {
  return access ? (access.life ?? LIFE) : REFUSAL_LIFE;
}

/** Where GitHub gives no answer in time, its last one stands. Without one, there is only the wait. */
async function orLastKnown<T>(asking: Promise<T>, last: () => Promise<T | undefined>): Promise<T> {
  try {
    return await briefly(asking);
  } catch (error) {
    if (!isProblem(error, "outage", "rate-limited")) throw error;
    return (await last()) ?? asking;
  }
}

/** What each of the user's GitHub tokens may see, and so what their agents may see through us. */
export class AccessCache extends RpcTarget {
  readonly #env: Env;
  readonly #scheduler: Scheduler;
  readonly #agents: Agents;
  readonly #byName: Cache<Proven | null>;
  readonly #lists: Cache<Access[]>;

  constructor({ env, store, scheduler }: Ground, agents: Agents) {
    super();
    this.#env = env;
    this.#scheduler = scheduler;
    this.#agents = agents;
    this.#byName = new Cache(store, "access", { life: lifeOf, size: 2000 });
    this.#lists = new Cache(store, "access-lists", { life: () => LIFE, size: 20 });
  }

  /** Gives nothing alike for a repository that does not exist, is not ours, or is not this agent's to see. */
  async check(agent: string, repoName: string): Promise<Access | undefined> {
    const access = await this.#byName.get(this.#keyOf(agent, repoName), async () => {
      const proven = await this.#prove(agent, repoName);
      if (!proven) this.#agents.charge(agent, REFUSAL_REQUESTS);
      return proven;
    });

    return access && this.#agents.reaches(agent, access.repo)
      ? { repo: access.repo, permission: access.permission, archived: access.archived }
      : undefined;
  }

  /** For a repository that we already know. Its name may since have passed to another. */
  async checkRef(agent: string, repo: RepoRef): Promise<Access | undefined> {
    const access = await this.check(agent, repo.name);

    return access?.repo.id === repo.id ? access : undefined;
  }

  /** Every repository of ours that the agent may see. */
  async visible(agent: string): Promise<Access[]> {
    let listed = await this.#list(agent);
    const listedAt = this.#lists.last(this.#agents.credentialOf(agent))?.at ?? 0;
    const { covered, recent } = await this.#coverage(agent, listed, listedAt);

    const isListed = (id: number): boolean => listed.some(({ repo }) => repo.id === id);
    if (!recent.every(isListed)) listed = await this.#list(agent, () => false);

    return listed.filter(({ repo }) => covered.has(repo.id) && this.#agents.reaches(agent, repo));
  }

  /** Like `check`, for a call that only takes something away, and so must work while GitHub does not. */
  checkOrLastKnown(agent: string, repoName: string): Promise<Access | undefined> {
    const last = async (): Promise<Access | undefined> => (await this.#lastKnown(agent, [repoName]))[0];

    return orLastKnown(this.check(agent, repoName), last);
  }

  /** Like `visible`, for such a call. */
  visibleOrLastKnown(agent: string): Promise<Access[]> {
    const names = this.lastKnown(agent).map(({ name }) => name);

    return orLastKnown(this.visible(agent), () => this.#lastKnown(agent, names));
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
  async #lastKnown(agent: string, repoNames: string[]): Promise<Access[]> {
    const list = this.#lists.last(this.#agents.credentialOf(agent));
    const listed = new Map(list?.value.map((access) => [this.#keyOf(agent, access.repo.name), access]));

    const known = repoNames.flatMap((name) => {
      const key = this.#keyOf(agent, name);
      const answer = this.#byName.last(key);
      return (answer && answer.at >= (list?.at ?? 0) ? answer.value : listed.get(key)) ?? [];
    });

    const { covered } = await this.#coverage(agent, known);
    return known.filter(({ repo }) => covered.has(repo.id) && this.#agents.reaches(agent, repo));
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
    const access = await readAccess(this.#agents.checker(agent), repoName);

    const visitor = this.#agents.get(agent)?.agent.userId;
    if (!access || !(await installationOf(this.#env, access.repo).coverage.covers(access.repo, visitor))) return null;
    if (access.permission !== "read") return access;

    // Anyone can read a public repository. Only its members and collaborators have it in their own list.
    const includes = (listed: Access[]): boolean => listed.some(({ repo }) => repo.id === access.repo.id);
    if (!includes(await this.#list(agent, includes))) return null;

    const listedAt = this.#lists.last(this.#agents.credentialOf(agent))?.at ?? 0;
    return { ...access, life: LIFE - Math.max(0, startedAt - listedAt) };
  }

  #list(agent: string, usable?: (listed: Access[]) => boolean): Promise<Access[]> {
    return this.#lists.get(this.#agents.credentialOf(agent), () => listAccess(this.#agents.checker(agent)), usable);
  }

  #keyOf(agent: string, repoName: string): string {
    return `${this.#agents.credentialOf(agent)} ${repoName.toLowerCase()}`;
  }
}
