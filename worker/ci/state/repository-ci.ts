import { RpcTarget } from "cloudflare:workers";
import type { KnownFlake } from "../../core/diagnosis.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { Check } from "../../core/snapshot.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Priority } from "../../durable/leases.ts";
import type { Routes } from "../../durable/repository/routes.ts";
import type { RepositoryContext } from "../../durable/repository/schema.ts";
import { jobOf } from "../rules/fingerprint.ts";
import { isRecent, isSameFlake, withFlake } from "../rules/flakes.ts";
import { type Cause, causeIn } from "../rules/records.ts";
import { withBaseFailure } from "../rules/track.ts";
import { explain } from "./explanations.ts";

/** What a repository knows of its CI, for all its pull requests: the flakes, and why its base branches fail. */
export class RepositoryCi extends RpcTarget {
  readonly #context: RepositoryContext & { routes: Routes };

  constructor(context: RepositoryContext & { routes: Routes }) {
    super();
    this.#context = context;
  }

  /** Pull requests get the flakes with their context. Those that fail that job now are told of a new one. */
  remember(repo: RepoRef, flake: KnownFlake): void {
    const { state, routes } = this.#context;
    const known = state.knownFlakes.get();
    const isNew = !known.some((other) => isSameFlake(other, flake) && isRecent(other, Date.now()));

    state.knownFlakes.set(withFlake(known, flake));
    if (isNew) routes.contextChanged(repo, ({ failed = [] }) => failed.some(({ name }) => jobOf(name) === flake.job));
  }

  async causeOnBase(repo: RepoRef, base: string, check: Check, priority: Priority): Promise<Cause> {
    const { baseFailures } = this.#context.state;
    const cause = await this.causeOf(repo, check, priority);

    const { fingerprint } = cause;
    if (fingerprint) baseFailures.set(withBaseFailure(baseFailures.get(), { base, fingerprint, at: Date.now() }));
    return cause;
  }

  /** For a check of a base branch or a batch. Its log is read once, however many pull requests ask. */
  async causeOf(repo: RepoRef, check: Check, priority: Priority): Promise<Cause> {
    const { env, state } = this.#context;

    return causeIn(await explain(state.explanations, githubAsApp(env, repo, priority), repo, check));
  }
}
