import { RpcTarget } from "cloudflare:workers";
import { permits, type Scope } from "../../core/agent.ts";
import { Problem, unless } from "../../core/problem.ts";
import type { Services } from "../../durable/account/services.ts";
import { briefly } from "../../durable/time-limit.ts";
import type { Access } from "../../github/repositories.ts";

const MAX_REPOS_TRIED = 20;

export function weakerThan(name: string, action: string): Problem {
  return new Problem(
    "forbidden",
    `The agent ${name} has a GitHub token that can do more than yours, so you cannot ${action}. Sign in through GitHub, or with a token that is as strong.`,
  );
}

function isPushable({ permission, archived }: Access): boolean {
  return permits(permission, "push") && !archived;
}

/** What a session or an agent may give to, or do about, the same user's other agents. Its GitHub token decides. */
export class Delegation extends RpcTarget {
  readonly #services: Services;

  constructor(services: Services) {
    super();
    this.#services = services;
  }

  /**
   * Those of the scopes that the token has in some repository to which its user may push. Where there is none, the
   * role is what limits them, and that is checked at each call.
   */
  async grantable(name: string, scopes: Scope[], repoIds?: number[]): Promise<Scope[]> {
    const pushable = (await this.#services.access.visible(name))
      .filter((access) => isPushable(access) && (repoIds?.includes(access.repo.id) ?? true))
      .sort((left, right) => Number(right.private) - Number(left.private))
      .slice(0, MAX_REPOS_TRIED);

    const held = await Promise.all(scopes.map((scope) => this.#allowsAny(name, pushable, scope)));
    return scopes.filter((_, index) => pushable.length === 0 || held[index]);
  }

  /** Whether the first one's token can do all that the other agent can do with its own. */
  async covers(name: string, other: string): Promise<boolean> {
    const { access, agents, rights } = this.#services;
    if (this.#shareToken(name, other) || rights.isOurApps(name)) return true;

    // The list brings a classic token's scopes up to date.
    await unless(["outage", "rate-limited"], briefly(access.visible(name)));
    if (rights.isUnrestricted(name)) return true;

    const mine = await access.visible(name);
    // A token that no longer works cannot be tried, and is taken to have had all that its agent's scopes need.
    const theirs = await unless(["unauthorized", "suspended"], access.visible(other));

    for (const wanted of theirs ?? mine.filter(({ repo }) => agents.reaches(other, repo))) {
      const own = mine.find(({ repo }) => repo.id === wanted.repo.id);
      if (!own) return false;
      if (!isPushable(own)) continue;

      for (const scope of agents.get(other)?.scopes ?? []) {
        if (await rights.allows(name, own, scope)) continue;
        if (!theirs || (await rights.allows(other, wanted, scope))) return false;
        break;
      }
    }

    return true;
  }

  /** Revoking only takes away, so it is refused only where GitHub shows in time that the token is the weaker. */
  async mayRevoke(name: string, other: string): Promise<boolean> {
    if (this.#shareToken(name, other)) return true;

    return (await unless(["outage", "rate-limited"], briefly(this.covers(name, other)))) ?? true;
  }

  /** Also true where there is no other agent to protect. */
  #shareToken(name: string, other: string): boolean {
    const { agents } = this.#services;

    return !agents.get(other) || agents.credentialOf(name) === agents.credentialOf(other);
  }

  async #allowsAny(name: string, among: Access[], scope: Scope): Promise<boolean> {
    for (const access of among) if (await this.#services.rights.allows(name, access, scope)) return true;

    return false;
  }
}
