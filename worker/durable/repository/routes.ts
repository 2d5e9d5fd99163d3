import { RpcTarget } from "cloudflare:workers";
import type { Hint } from "../../core/hint.ts";
import type { PullRef, RepoRef } from "../../core/reference.ts";
import type { ObjectContext } from "../base-object.ts";
import { type Env, pullRequestOf } from "../env.ts";
import { hintSender, type SendHints } from "../hints.ts";
import type { Cell, Collection } from "../store.ts";

const STRAYS_KEPT = 100;

export interface Route {
  headSha: string;
  baseRef: string;
  /** When the read that found these began. */
  readAt: number;
}

/** Finds the open pull requests that an event concerns, when it names only a commit or a branch. */
export class Routes extends RpcTarget {
  readonly #env: Env;
  readonly #routes: Collection<Route & { version: number }>;
  /** The last event for each commit or branch that no pull request had. One may be reading its way there just now. */
  readonly #strays: Cell<[name: string, at: number][]>;
  readonly #sendHints: SendHints;

  constructor(objectContext: ObjectContext) {
    super();
    this.#env = objectContext.env;
    this.#routes = objectContext.store.collection("routes");
    this.#strays = objectContext.store.cell("strays", []);
    this.#sendHints = hintSender(objectContext);
  }

  /** Others may be stacked on the pull request's `branch`. GitHub sends them no event when it opens or ends. */
  put(pull: PullRef, version: number, route: Route | undefined, branch?: string): void {
    const key = String(pull.number);
    if (version <= (this.#routes.get(key)?.version ?? 0)) return;

    const stacked = route && this.#routes.get(key) ? [] : this.numbers(({ baseRef }) => baseRef === branch);
    if (stacked.length > 0) this.#hint(pull.repo, stacked, { urgency: "soon" });

    if (!route) {
      this.#routes.delete(key);
      return;
    }

    this.#routes.set(key, { ...route, version });

    const missed = this.#strays
      .get()
      .some(([name, at]) => [route.headSha, route.baseRef].includes(name) && at >= route.readAt);
    if (missed) this.#sendHints([{ pull, hint: { urgency: "now" } }]);
  }

  /** Resolves once the hint is stored with every pull request at that commit. */
  async hintCommit(repo: RepoRef, sha: string, named: number[], hint: Hint): Promise<void> {
    const routed = this.numbers(({ headSha }) => headSha === sha);
    if (routed.length === 0 && named.length === 0) this.#noteStray(sha);

    const pulls = [...new Set([...routed, ...named])].map((number) => ({ repo, number }));
    await Promise.all(pulls.map((pull) => pullRequestOf(this.#env, pull).hint(pull, hint)));
  }

  hintBase(repo: RepoRef, branch: string, hint: Hint): void {
    this.#noteStray(branch);
    this.#hint(
      repo,
      this.numbers(({ baseRef }) => baseRef === branch),
      hint,
    );
  }

  hintAll(repo: RepoRef, hint: Hint): void {
    this.#hint(repo, this.numbers(), hint);
  }

  /** The pull requests into `base` whose head is one of these commits. */
  withHeadAmong(base: string, shas: string[]): number[] {
    return this.numbers(({ baseRef, headSha }) => baseRef === base && shas.includes(headSha));
  }

  numbers(matches: (route: Route) => boolean = () => true): number[] {
    return [...this.#routes.all()].filter(([, route]) => matches(route)).map(([number]) => Number(number));
  }

  #hint(repo: RepoRef, numbers: number[], hint: Hint): void {
    this.#sendHints(numbers.map((number) => ({ pull: { repo, number }, hint })));
  }

  #noteStray(name: string): void {
    const others = this.#strays.get().filter(([other]) => other !== name);

    this.#strays.set([...others.slice(1 - STRAYS_KEPT), [name, Date.now()]]);
  }
}
