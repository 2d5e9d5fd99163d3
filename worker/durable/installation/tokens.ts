import { RpcTarget } from "cloudflare:workers";
import { usesApp } from "../../core/config.ts";
import { isProblem, Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { seal, unseal } from "../../core/secrets.ts";
import { MINUTE } from "../../core/time.ts";
import { mintToken } from "../../github/app.ts";
import type { GitHub } from "../../github/client.ts";
import type { ApiBudget } from "../budget.ts";
import { type Deferral, type Lease, type LeaseRequest, pacedClient } from "../leases.ts";
import type { Coverage } from "./coverage.ts";
import type { InstallationContext, SealedToken } from "./schema.ts";

const PURPOSE = "installation token";

type Context = InstallationContext & { coverage: Coverage; budget: ApiBudget };

/** The token that reads and housekeeping go out under: the App's for this installation, or the deployment's own. */
export class Tokens extends RpcTarget {
  readonly #context: Context;

  constructor(context: Context) {
    super();
    this.#context = context;
  }

  lease(repo: RepoRef, request: LeaseRequest): Promise<Lease | Deferral> {
    const { budget, coverage } = this.#context;

    return budget.lease(request, async () => {
      if (await coverage.covers(repo)) return this.#current();
      throw new Problem("not-found", `Pullwire is not installed on ${repo.name}.`);
    });
  }

  /** A client for the installation's own requests, which need not be about a repository that it covers. */
  connect(): GitHub {
    const { env, budget } = this.#context;

    return pacedClient(env, {
      lease: (request) => budget.lease(request, () => this.#current()),
      report: (report) => budget.report(report),
      rejected: (token) => this.rejected(token),
    });
  }

  /** Many reads can be refused at once. Only the first of them ends the token. */
  async rejected(token: string): Promise<void> {
    const { env, state, coverage } = this.#context;
    const held = state.tokens.last(String(coverage.installationId()));
    if (!held || held.at === 0) return;

    if (((await unseal(env, PURPOSE, held.value.sealed)) ?? "") === token) state.tokens.expire();
  }

  async #current(): Promise<string> {
    const { env, state, coverage } = this.#context;
    if (!usesApp(env)) return env.GITHUB_TOKEN ?? "";

    const id = coverage.installationId() ?? 0;
    const isUsable = ({ expiresAt }: SealedToken): boolean => Date.now() < expiresAt - 5 * MINUTE;
    const { sealed } = await state.tokens.get(String(id), () => this.#mint(id), isUsable);
    return (await unseal(env, PURPOSE, sealed)) ?? "";
  }

  async #mint(id: number): Promise<SealedToken> {
    const { env, state, scheduler, coverage } = this.#context;
    const { token, expiresAt, selected } = await mintToken(env, id).catch((error: unknown) => {
      // The App was removed or suspended, and the webhook that said so may have been lost.
      if (isProblem(error, "not-found", "forbidden")) for (const { repo } of coverage.all()) coverage.recheck(repo);
      throw error;
    });

    // A public repository can still be read after it has left, so only the list shows a removal that no webhook told of.
    const hasRunItsHour = state.tokens.last(String(id))?.at;
    if (selected && hasRunItsHour) {
      state.isListDue.set(true);
      scheduler.arm();
    }

    return { sealed: await seal(env, PURPOSE, token), expiresAt };
  }
}
