import { RpcTarget } from "cloudflare:workers";
import { permits } from "../../core/agent.ts";
import { usesApp } from "../../core/config.ts";
import { isBarrier, Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { MINUTE } from "../../core/time.ts";
import type { AccountContext } from "../../durable/account/schema.ts";
import { type Env, installationOf } from "../../durable/env.ts";
import { Lock } from "../../durable/lock.ts";
import { mintToken } from "../../github/app.ts";
import { listInstallations } from "../../github/auth/installations.ts";
import { withToken } from "../../github/client.ts";
import { listAccess } from "../../github/repositories.ts";

const MAX_REFUSALS = 5;
const REFUSALS_COUNT_FOR = 5 * MINUTE;

/** A refusal costs the team's GitHub quota, so a user's sign-ins run one at a time, and refusals are counted. */
export class SignInCheck extends RpcTarget {
  readonly #context: AccountContext;
  readonly #lock = new Lock();

  constructor(context: AccountContext) {
    super();
    this.#context = context;
  }

  /** Whether we serve any of the user's repositories. */
  servesAnyOf(theirs: RepoRef[]): Promise<boolean> {
    const { env, state } = this.#context;

    return this.#lock.run(async () => {
      const retryAt = (state.signInRefusals.get().at(-MAX_REFUSALS) ?? 0) + REFUSALS_COUNT_FOR;
      if (Date.now() < retryAt)
        throw new Problem("rate-limited", "Too many sign-ins were refused. Try again in five minutes.", { retryAt });

      const ours = new Set(await (usesApp(env) ? installedAmong(env, theirs) : writableByUs(env)));
      if (theirs.some(({ id }) => ours.has(id))) return true;

      state.signInRefusals.set([...state.signInRefusals.get(), Date.now()].slice(-MAX_REFUSALS));
      if (usesApp(env)) await throwIfBlocked(env);
      return false;
    });
  }
}

async function installedAmong(env: Env, theirs: RepoRef[]): Promise<number[]> {
  const owners = new Set(theirs.map(({ ownerId }) => ownerId));
  const installations = (await listInstallations(env)).filter(
    ({ ownerId, suspended }) => owners.has(ownerId) && !suspended,
  );
  const asking = installations.map((found) => installationOf(env, found).lifecycle.repositories(found));
  const ids = (await Promise.allSettled(asking)).flatMap((list) => (list.status === "fulfilled" ? list.value : []));

  // An installation that failed matters only where no other lets the user in.
  if (!theirs.some(({ id }) => ids.includes(id))) await Promise.all(asking);
  return ids;
}

/** An IP allow list hides the organisation from the user's list without a word, but says why to the App. */
async function throwIfBlocked(env: Env): Promise<void> {
  const [installation] = await listInstallations(env);
  if (!installation) return;

  await mintToken(env, installation.id).catch((error: unknown) => {
    if (isBarrier(error)) throw error;
  });
}

async function writableByUs(env: Env): Promise<number[]> {
  const ours = await listAccess(withToken(env, env.GITHUB_TOKEN ?? ""));

  return ours.filter(({ permission }) => permits(permission, "push")).map(({ repo }) => repo.id);
}
