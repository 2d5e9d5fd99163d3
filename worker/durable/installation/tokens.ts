import { RpcTarget } from "cloudflare:workers";
import { usesApp } from "../../core/config.ts";
import { isProblem, Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { seal, unseal } from "../../core/secrets.ts";
import { MINUTE } from "../../core/time.ts";
import { mintToken } from "../../github/app.ts";
import type { GitHub } from "../../github/client.ts";
import type { ApiBudget } from "../budget.ts";
import type { Cache } from "../cache.ts";
import type { Env } from "../env.ts";
import {
  type Deferral,
  type Lease,
  type LeaseRequest,
  type LeaseSource,
  type Priority,
  pacedClient,
} from "../leases.ts";
import type { Coverage } from "./coverage.ts";
import type { InstallationContext } from "./schema.ts";

const PURPOSE = "installation token";

/** The token that reads and housekeeping go out under: the App's for this installation, or the deployment's own. */
export class Tokens extends RpcTarget {
  readonly #env: Env;
  readonly #coverage: Coverage;
  readonly #budget: ApiBudget;
  readonly #minted: Cache<{ sealed: string; expiresAt: number }>;
  readonly #onSelectionAged: (() => void)[] = [];

  constructor({ env, state }: InstallationContext, coverage: Coverage, budget: ApiBudget) {
    super();
    this.#env = env;
    this.#coverage = coverage;
    this.#budget = budget;
    this.#minted = state.tokens;
  }

  lease(repo: RepoRef, request: LeaseRequest): Promise<Lease | Deferral> {
    return this.#budget.lease(request, async () => {
      if (await this.#coverage.covers(repo)) return this.#current();
      throw new Problem("not-found", `Pullwire is not installed on ${repo.name}.`);
    });
  }

  /** A client for the installation's own requests, which need not be about a repository that it covers. */
  connect(priority?: Priority): GitHub {
    const source: LeaseSource = {
      lease: (request) => this.#budget.lease(request, () => this.#current()),
      report: (report) => this.#budget.report(report),
      rejected: (token) => this.rejected(token),
    };

    return pacedClient(this.#env, source, priority);
  }

  async #current(): Promise<string> {
    if (!usesApp(this.#env)) return this.#env.GITHUB_TOKEN ?? "";

    const id = this.#coverage.installationId() ?? 0;
    const mint = async (): Promise<{ sealed: string; expiresAt: number }> => {
      const { token, expiresAt, selected } = await mintToken(this.#env, id).catch((error: unknown) => {
        // The App was removed or suspended, and the webhook that said so may have been lost.
        if (isProblem(error, "not-found", "forbidden"))
          for (const { repo } of this.#coverage.all()) this.#coverage.recheck(repo);
        throw error;
      });

      const isRenewal = this.#minted.last(String(id))?.at;
      if (selected && isRenewal) for (const listener of this.#onSelectionAged) listener();
      return { sealed: await seal(this.#env, PURPOSE, token), expiresAt };
    };

    const { sealed } = await this.#minted.get(String(id), mint, ({ expiresAt }) => Date.now() < expiresAt - 5 * MINUTE);
    return (await unseal(this.#env, PURPOSE, sealed)) ?? "";
  }

  /** Hears when a token has run its hour, in an installation that has only some of its owner's repositories. */
  onSelectionAged(listener: () => void): void {
    this.#onSelectionAged.push(listener);
  }

  discard(): void {
    this.#minted.expire();
  }

  /** Many reads can be refused at once. Only the first of them ends the token. */
  async rejected(token: string): Promise<void> {
    const held = this.#minted.last(String(this.#coverage.installationId()));
    if (!held || held.at === 0) return;

    if (((await unseal(this.#env, PURPOSE, held.value.sealed)) ?? "") === token) this.#minted.expire();
  }
}
