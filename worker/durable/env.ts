import type { Agent } from "../core/agent.ts";
import type { Config } from "../core/config.ts";
import { type PullRef, pullKey, type RepoRef } from "../core/reference.ts";
import type { GitHub } from "../github/client.ts";
import { type LeaseCache, type LeaseSource, type Priority, pacedClient } from "./leases.ts";

export interface Env extends Config {
  PULL_REQUEST: DurableObjectNamespace<Objects.PullRequest>;
  REPOSITORY: DurableObjectNamespace<Objects.Repository>;
  INSTALLATION: DurableObjectNamespace<Objects.Installation>;
  ACCOUNT: DurableObjectNamespace<Objects.Account>;
  OAUTH_KV: KVNamespace;
  ASSETS: Fetcher;
  /** Only under `pullwire serve`: reaches public addresses and loopback, and no other. Channels are called through it. */
  LOCAL_NETWORK?: Fetcher;
  /** Not a binding: each Durable Object adds its own. */
  leases?: LeaseCache;
}

export function pullRequestOf(env: Env, pull: PullRef): DurableObjectStub<Objects.PullRequest> {
  return env.PULL_REQUEST.getByName(pullKey(pull));
}

export function repositoryOf(env: Env, { id }: Pick<RepoRef, "id">): DurableObjectStub<Objects.Repository> {
  return env.REPOSITORY.getByName(String(id));
}

export function installationOf(
  env: Env,
  { ownerId }: Pick<RepoRef, "ownerId">,
): DurableObjectStub<Objects.Installation> {
  return env.INSTALLATION.getByName(String(ownerId));
}

export function accountOf(env: Env, { userId }: Pick<Agent, "userId">): DurableObjectStub<Objects.Account> {
  return env.ACCOUNT.getByName(String(userId));
}

function appLeases(env: Env, repo: RepoRef): LeaseSource {
  const ask: LeaseSource["lease"] = (request) => installationOf(env, repo).tokens.lease(repo, request);

  return {
    lease: (request) => env.leases?.take(repo, request, ask) ?? ask(request),
    report: (report) => installationOf(env, repo).budget.report(report),
    rejected: (token) => installationOf(env, repo).tokens.rejected(token),
  };
}

/** For reads and housekeeping: the App's token, on the budget that the whole installation shares. */
export function githubAsApp(env: Env, repo: RepoRef, priority?: Priority): GitHub {
  return pacedClient(env, appLeases(env, repo), priority);
}

/** For whatever an agent does in its person's name. Each request asks the account, so a revocation holds at once. */
export function githubAs(env: Env, agent: Agent, priority?: Priority): GitHub {
  const source: LeaseSource = {
    lease: (request) => accountOf(env, agent).agents.lease(agent.name, request),
    report: (report) => accountOf(env, agent).agents.budget.report(report),
    rejected: (token) => accountOf(env, agent).agents.rejected(agent.name, token),
  };

  return pacedClient(env, source, priority);
}

/**
 * Gives the time until which a query of this priority is deferred, or else keeps room for the object's next one. It is
 * for a read that a caller may join, which must not wait or fail for its priority once it has begun.
 */
export async function reserveQuery(env: Env, repo: RepoRef, priority: Priority): Promise<number | undefined> {
  const lease = await appLeases(env, repo).lease({ resource: "graphql", kind: "read", priority });
  if ("retryAt" in lease) return lease.retryAt;

  lease.reads++;
  return undefined;
}

/** Makes a call that is safe to repeat, and repeats it on a new stub when the platform says that may help. */
export async function retrying<T>(call: () => Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (error) {
    const passing = error instanceof Error && "retryable" in error && error.retryable && !("overloaded" in error);
    if (!passing) throw error;
    return call();
  }
}
