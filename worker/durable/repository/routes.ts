import { RpcTarget } from "cloudflare:workers";
import type { Hint } from "../../core/hint.ts";
import type { PullRef, RepoRef } from "../../core/reference.ts";
import type { Check } from "../../core/snapshot.ts";
import { pullRequestOf } from "../env.ts";
import type { QueuedHint } from "../hints.ts";
import type { RepositoryContext, Route } from "./schema.ts";

const EVENTS_KEPT = 100;

/** Finds the open pull requests that an event is about, when it names only a commit or a branch. */
export class Routes extends RpcTarget {
  readonly #context: RepositoryContext;

  constructor(context: RepositoryContext) {
    super();
    this.#context = context;
  }

  /** Others may be stacked on the pull request's `branch`. GitHub sends them no event when it opens or ends. */
  put(pull: PullRef, version: number, route: Route | undefined, branch?: string): void {
    const { state, scheduler } = this.#context;
    const { ref, routes, sendHints } = state;
    const key = String(pull.number);
    if (version <= (routes.get(key)?.version ?? 0)) return;

    const stacked = route && routes.get(key) ? [] : this.numbers(({ baseRef }) => baseRef === branch);
    if (stacked.length > 0) this.#hint(pull.repo, stacked, { urgency: "soon" });

    if (!route) {
      routes.delete(key);
      return;
    }

    routes.set(key, { ...route, version });
    ref.set(pull.repo);

    // What happened while it was reading did not reach it.
    const [onHead, push] = [this.lastEvent(route.headSha), this.lastEvent(route.baseRef)];
    if (onHead && onHead.at >= route.readAt) sendHints([{ pull, hint: { urgency: "now" } }]);
    if (push && push.at >= route.readAt && mustHear(route, push.sha)) sendHints([{ pull, hint: baseHint(push.sha) }]);
    if (route.check) scheduler.arm();
  }

  /** Resolves once the hint is stored with every pull request at that commit. */
  async hintCommit(repo: RepoRef, sha: string, named: number[], hint: Hint): Promise<void> {
    const routed = this.numbers(({ headSha }) => headSha === sha);
    if (routed.length === 0 && named.length === 0) this.#noteEvent(sha);
    if (hint.sign?.kind === "check") this.#hintFailing(repo, sha, hint.sign.check);

    const pulls = [...new Set([...routed, ...named])].map((number) => ({ repo, number }));
    await Promise.all(pulls.map((pull) => pullRequestOf(this.#context.env, pull).hint(pull, hint)));
  }

  /** A branch has moved to `sha`, or else its rules have changed. Those on it that are watched then ask for a check. */
  baseChanged(repo: RepoRef, branch: string, sha?: string): void {
    const numbers = this.numbers((route) => route.baseRef === branch && mustHear(route, sha));

    this.#noteEvent(branch, sha);
    this.#hint(repo, numbers, baseHint(sha));
  }

  /** Each pull request then asks this object for the policy and the rules, and GitHub for nothing. */
  contextChanged(repo: RepoRef, concerns?: (route: Route) => boolean): void {
    this.#hint(repo, this.numbers(concerns), { urgency: "on-demand", sign: { kind: "context" } });
  }

  lastEvent(commitOrBranch: string): { at: number; sha?: string } | undefined {
    return this.#context.state.lastEvents.get().find(({ name }) => name === commitOrBranch);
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

  /** Where `sha` is the tip of a base, the check matters to those on it that fail the same one. */
  #hintFailing(repo: RepoRef, sha: string, { name, state }: Check): void {
    const isWrong = ({ failed = [] }: Route): boolean =>
      failed.some(
        (check) =>
          check.name === name && (check.onBase !== (state === "failed") || (check.awaitsPass && state === "passed")),
      );
    const isOnTip = ({ baseSha, baseRef }: Route): boolean => sha === baseSha || sha === this.lastEvent(baseRef)?.sha;

    const numbers = this.numbers((route) => isWrong(route) && isOnTip(route));
    if (numbers.length > 0) this.#hint(repo, numbers, baseHint(undefined));
  }

  #hint(repo: RepoRef, numbers: number[], hint: QueuedHint["hint"]): void {
    this.#context.state.sendHints(numbers.map((number) => ({ pull: { repo, number }, hint })));
  }

  #noteEvent(name: string, sha?: string): void {
    const { lastEvents } = this.#context.state;
    const others = lastEvents.get().filter((event) => event.name !== name);

    lastEvents.set([...others.slice(1 - EVENTS_KEPT), { name, at: Date.now(), sha }]);
  }
}

function mustHear({ baseMoved, baseSha }: Route, sha: string | undefined): boolean {
  return !baseMoved && (sha === undefined || sha !== baseSha);
}

function baseHint(sha: string | undefined): QueuedHint["hint"] {
  return { urgency: "on-demand", sign: { kind: "base", sha } };
}
