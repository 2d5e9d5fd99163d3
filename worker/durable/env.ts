import type { Agent } from "../core/agent.ts";
import type { Config } from "../core/config.ts";
import { type PullRef, pullKey, type RepoRef } from "../core/reference.ts";
import { connect, type GitHub } from "../github/client.ts";

export interface Env extends Config {
  PULL_REQUEST: DurableObjectNamespace<Objects.PullRequest>;
  REPOSITORY: DurableObjectNamespace<Objects.Repository>;
  INSTALLATION: DurableObjectNamespace<Objects.Installation>;
  ACCOUNT: DurableObjectNamespace<Objects.Account>;
  OAUTH_KV: KVNamespace;
  ASSETS: Fetcher;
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

/** For reads and housekeeping: the App's token, on the budget that the whole installation shares. */
export function githubAsApp(env: Env, repo: RepoRef): GitHub {
  return connect(env, {
    token: (resource) => installationOf(env, repo).tokens.for(repo, resource),
    rejected: (token) => installationOf(env, repo).tokens.rejected(token),
    budget: () => installationOf(env, repo).budget,
  });
}

/** For whatever an agent does in its person's name. */
export function githubAs(env: Env, agent: Agent): GitHub {
  return connect(env, {
    token: (resource) => accountOf(env, agent).agents.githubToken(agent.name, resource),
    rejected: (token) => accountOf(env, agent).agents.rejected(agent.name, token),
    budget: () => accountOf(env, agent).agents.budget,
  });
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
