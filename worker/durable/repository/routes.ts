import { RpcTarget } from "cloudflare:workers";
import type { Hint } from "../../core/hint.ts";
import type { PullRef, RepoRef } from "../../core/reference.ts";
import { pullRequestOf } from "../env.ts";
import type { QueuedHint } from "../hints.ts";
import type { RepositoryContext, Route } from "./schema.ts";

export type { Route };

const UNROUTED_KEPT = 100;

/** Finds the open pull requests that an event is about, when it names only a commit or a branch. */
export class Routes extends RpcTarget {
  readonly #context: RepositoryContext;

  constructor(context: RepositoryContext) {
    super();
    this.#context = context;
  }

  /** Others may be stacked on the pull request's `branch`. GitHub sends them no event when it opens or ends. */
  put(pull: PullRef, version: number, route: Route | undefined, branch?: string): void {
    const { routes, unrouted, sendHints } = this.#context.state;
    const key = String(pull.number);
    if (version <= (routes.get(key)?.version ?? 0)) return;

    const stacked = route && routes.get(key) ? [] : this.numbers(({ baseRef }) => baseRef === branch);
    if (stacked.length > 0) this.#hint(pull.repo, stacked, { urgency: "soon" });

    if (!route) {
      routes.delete(key);
      return;
    }

    routes.set(key, { ...route, version });

    const missed = unrouted
      .get()
      .some(([name, at]) => [route.headSha, route.baseRef].includes(name) && at >= route.readAt);
    if (missed) sendHints([{ pull, hint: { urgency: "now" } }]);
  }

  /** Resolves once the hint is stored with every pull request at that commit. */
  async hintCommit(repo: RepoRef, sha: string, named: number[], hint: Hint): Promise<void> {
    const routed = this.numbers(({ headSha }) => headSha === sha);
    if (routed.length === 0 && named.length === 0) this.#noteUnrouted(sha);

    const pulls = [...new Set([...routed, ...named])].map((number) => ({ repo, number }));
    await Promise.all(pulls.map((pull) => pullRequestOf(this.#context.env, pull).hint(pull, hint)));
  }

  hintBase(repo: RepoRef, branch: string, hint: QueuedHint["hint"]): void {
    this.#noteUnrouted(branch);
    this.#hint(
      repo,
      this.numbers(({ baseRef }) => baseRef === branch),
      hint,
    );
  }

  hintAll(repo: RepoRef, hint: QueuedHint["hint"]): void {
    this.#hint(repo, this.numbers(), hint);
  }

  /** The pull requests into `base` whose head is one of these commits. */
  withHeadAmong(base: string, shas: string[]): number[] {
    return this.numbers(({ baseRef, headSha }) => baseRef === base && shas.includes(headSha));
  }

  numbers(matches: (route: Route) => boolean = () => true): number[] {
    return [...this.#context.state.routes.all()]
      .filter(([, route]) => matches(route))
      .map(([number]) => Number(number));
  }

  #hint(repo: RepoRef, numbers: number[], hint: QueuedHint["hint"]): void {
    this.#context.state.sendHints(numbers.map((number) => ({ pull: { repo, number }, hint })));
  }

  #noteUnrouted(name: string): void {
    const { unrouted } = this.#context.state;
    const others = unrouted.get().filter(([other]) => other !== name);

    unrouted.set([...others.slice(1 - UNROUTED_KEPT), [name, Date.now()]]);
  }
}
