import { type Agent, agentName, type Caller, type Permission, permits, type Scope } from "../core/agent.ts";
import { githubUrl } from "../core/config.ts";
import { Problem, unless } from "../core/problem.ts";
import { isRepoName, ownerOf, type PullRef, parsePull, pullName, type RepoRef } from "../core/reference.ts";
import { quote } from "../core/text.ts";
import { accountOf, type Env, githubAsApp, installationOf, pullRequestOf, retrying } from "../durable/env.ts";
import { tokenAdvice } from "../github/auth/token-permissions.ts";
import { findPulls } from "../github/pulls.ts";
import type { Access } from "../github/repositories.ts";

export interface RequestContext {
  env: Env;
  caller: Caller;
  /** This deployment's URL, for links. */
  origin: string;
  /** Set where the caller is a client of ours that is older than this server. */
  updateAdvice?: string;
  /** Aborted when the caller hangs up. */
  signal: AbortSignal;
  /** Tells the host that a long call is still alive, if it asked to be told. */
  progress?(message: string): Promise<void>;
}

export interface Target {
  ref: PullRef;
  object: DurableObjectStub<Objects.PullRequest>;
}

/** One call by one caller. It is the only way from a name to a repository, so no tool or route can skip the checks. */
export interface Call extends RequestContext {
  agent: Agent;
  startedAt: number;
  /** By default this needs the permission that goes with the call's scope. */
  repo(name: string, permission?: Permission): Promise<RepoRef>;
  pull(input: { repo?: string; pr: number | string }): Promise<Target>;
  /** Every repository that the caller may see, with the permission that its token leaves it for the call's scope. */
  visible(): Promise<Access[]>;
  /** For a call that only takes something away: it rests on GitHub's last answer when none comes now. Show no content. */
  onLastKnownAccess(): Call;
  /** Counts reads that this call forces under the App's token against the agent's own rate limit. */
  charge(requests: number): Promise<void>;
}

export function beginCall(requestContext: RequestContext, scope: Scope, lastKnownWillDo = false): Call {
  const { env, caller } = requestContext;
  const { agent } = caller;

  // Merging is a kind of writing.
  const lacking = (scope === "merge" ? (["merge", "write"] as const) : [scope]).find(
    (one) => !caller.scopes.includes(one),
  );
  if (lacking) {
    const advice = `Your person can grant it with Edit at ${requestContext.origin}/agents, and this token then has it.`;
    throw new Problem("forbidden", `${agentName(agent)} lacks the "${lacking}" scope. ${advice}`);
  }

  const check = lastKnownWillDo ? "checkOrLastKnown" : "check";
  const list = lastKnownWillDo ? "visibleOrLastKnown" : "visible";

  const { job } = caller;
  const outOfReach = (pull: PullRef): Problem =>
    new Problem("forbidden", `This token is a job's, and reaches ${pullName(pull)} alone.`);

  const repo: Call["repo"] = async (name, permission = scope === "read" ? "read" : "push") => {
    if (!isRepoName(name)) throw new Problem("input", `repo must be "owner/name", not ${quote(name)}.`);

    const needed = permission === "read" ? "read" : scope;
    const access = await retrying(() => accountOf(env, agent).access[check](agent.name, name, needed));
    if (job && access?.repo.id !== job.pull.repo.id) throw outOfReach(job.pull);
    if (!access) {
      const barrier = await accountOf(env, agent).access.barrier(agent.name, name);
      if (barrier) throw new Problem("forbidden", barrier);

      const advice = "Check the name, that Pullwire is installed on it, and that you and this token have access.";
      throw new Problem("not-found", `Repository ${name} was not found. ${advice}`);
    }
    if (access.weakToken && access.archived) throw new Problem("forbidden", `${access.repo.name} is archived.`);
    if (access.weakToken) {
      throw new Problem(
        "forbidden",
        `${agent.login} may do this in ${access.repo.name}, but the GitHub token of this sign-in may not. ${tokenAdvice(scope)}`,
      );
    }
    if (!permits(access.permission, permission)) {
      throw new Problem(
        "forbidden",
        `This needs ${permission} permission on ${access.repo.name}, which ${agent.login} lacks.`,
      );
    }

    return access.repo;
  };

  const targetOf = (ref: PullRef): Target => {
    if (job && ref.number !== job.pull.number) throw outOfReach(job.pull);

    return { ref, object: pullRequestOf(env, ref) };
  };

  const pull: Call["pull"] = async (input) => {
    const head = parseHead(input.pr);
    if (head) {
      if (!input.repo) throw new Problem("input", 'Pass repo ("owner/name") beside a pr that names a branch.');
      return targetOf(await pullOfHead(env, await repo(input.repo), head));
    }

    const parsed = parsePull(input, githubUrl(env).host);
    if ("error" in parsed) throw new Problem("input", parsed.error);

    return targetOf({ repo: await repo(parsed.repo), number: parsed.number });
  };

  const visible: Call["visible"] = () => retrying(async () => accountOf(env, agent).access[list](agent.name, scope));
  const charge: Call["charge"] = (requests) => accountOf(env, agent).agents.charge(agent.name, requests);
  const onLastKnownAccess = (): Call => beginCall(requestContext, scope, true);

  return { ...requestContext, agent, startedAt: Date.now(), repo, pull, visible, onLastKnownAccess, charge };
}

/** Checks access by GitHub's last answer if none comes now. Where that answer lacks something, GitHub must be asked. */
export async function evenInOutage<T>(call: Call, check: (call: Call) => Promise<T>): Promise<T> {
  return (await unless(["not-found"], check(call.onLastKnownAccess()))) ?? check(call);
}

/** A branch, in the repository that it is pushed to. */
interface Head {
  repo: string;
  branch: string;
}

/** `owner/name:branch`, which is how the clients name the pull request of a checkout. */
function parseHead(pr: number | string): Head | undefined {
  const [, repo = "", branch = ""] = /^([^:]+):(.+)$/.exec(String(pr).trim()) ?? [];
  return isRepoName(repo) ? { repo, branch } : undefined;
}

/** The caller has checked who may see `repo`. */
async function pullOfHead(env: Env, repo: RepoRef, head: Head): Promise<PullRef> {
  const indexed = await installationOf(env, repo).index.fromBranch(repo, head.repo, head.branch);
  // The index can lack one that was opened a moment ago.
  const numbers =
    indexed.length > 0 ? indexed : await findPulls(githubAsApp(env, repo), repo, ownerOf(head.repo), head.branch);

  const [number, another] = numbers;
  if (number && !another) return { repo, number };

  const branch = `the branch ${quote(head.branch)} of ${head.repo}`;
  if (another) throw new Problem("input", `Both #${number} and #${another} are open for ${branch}. Pass pr.`);
  throw new Problem("not-found", `Found no open pull request in ${repo.name} for ${branch}. Open one, or pass pr.`);
}
