import { RpcTarget } from "cloudflare:workers";
import { type Access, listAccess, readAccess } from "../../github/repositories.ts";
import type { RepoRef } from "../../rules/reference.ts";
import { MINUTE, SECOND } from "../../rules/time.ts";
import { Cache } from "../cache.ts";
import { type Env, installationOf } from "../env.ts";
import type { Ground } from "../shell.ts";
import type { Agents } from "./agents.ts";

const LIFE = 5 * MINUTE;
/** A "no" is kept only long enough to stop a loop, so that new access works at once. */
const REFUSAL_LIFE = 5 * SECOND;

/** What each of the user's GitHub tokens may see, and so what their agents may see through us. */
export class AccessCache extends RpcTarget {
  readonly #env: Env;
  readonly #agents: Agents;
  readonly #byName: Cache<Access | null>;
  readonly #lists: Cache<Access[]>;

  constructor({ env, store }: Ground, agents: Agents) {
    super();
    this.#env = env;
    this.#agents = agents;
    this.#byName = new Cache(store, "access", { life: (access) => (access ? LIFE : REFUSAL_LIFE), size: 2000 });
    this.#lists = new Cache(store, "access-lists", { life: () => LIFE, size: 20 });
  }

  /** Gives nothing alike for a repository that does not exist, is not ours, or is not this agent's to see. */
  async check(agent: string, repoName: string): Promise<Access | undefined> {
    const key = `${this.#agents.credentialOf(agent)} ${repoName.toLowerCase()}`;
    const access = await this.#byName.get(key, async () => {
      const found = await readAccess(this.#agents.checker(agent), repoName);
      return found && (await installationOf(this.#env, found.repo).coverage.covers(found.repo)) ? found : null;
    });

    return access && this.#agents.reaches(agent, access.repo) ? access : undefined;
  }

  /** For a repository that we already know. Its name may since have passed to another. */
  async checkRef(agent: string, repo: RepoRef): Promise<Access | undefined> {
    const access = await this.check(agent, repo.name);

    return access?.repo.id === repo.id ? access : undefined;
  }

  /** Every repository of ours that the agent may see. */
  async visible(agent: string): Promise<Access[]> {
    const key = this.#agents.credentialOf(agent);
    const read = (): Promise<Access[]> => listAccess(this.#agents.checker(agent));

    let listed = await this.#lists.get(key, read);
    const owners = [...new Set(listed.map(({ repo }) => repo.ownerId))];
    const lists = await Promise.all(owners.map((ownerId) => installationOf(this.#env, { ownerId }).coverage.all()));
    const covered = new Map(lists.flat().map((found) => [found.repo.id, found]));

    const listedAt = this.#lists.last(key)?.at ?? 0;
    const listedIds = new Set(listed.map(({ repo }) => repo.id));
    const outdated = covered.values().some(({ repo, since }) => since >= listedAt && !listedIds.has(repo.id));
    if (outdated) listed = await this.#lists.read(key, read);

    return listed.filter(({ repo }) => covered.has(repo.id) && this.#agents.reaches(agent, repo));
  }

  /** GitHub has said that the user's access changed. */
  expire(): void {
    this.#byName.expire();
    this.#lists.expire();
  }
}
