import type { Scope } from "../../core/agent.ts";
import { isProblem, unless, wasTurnedDown } from "../../core/problem.ts";
import { type GitHub, repoParams } from "../client.ts";
import { restList } from "../paging.ts";
import type { Access } from "../repositories.ts";

type RepoParams = ReturnType<typeof repoParams>;

/** A fine-grained token and an App's user token have permissions of their own. A classic one reads all that it sees. */
export function hasOwnPermissions(token: string): boolean {
  return /^(github_pat|ghu)_/.test(token);
}

/**
 * A private repository that the client's token sees, but whose code or pull requests it may not read. GitHub lists no
 * token's permissions, so they are tried, once for each owner: they are the same on all of one owner's repositories.
 */
export async function findUnreadable(github: GitHub): Promise<string | undefined> {
  const params = { visibility: "private" } as const;
  const { items } = await restList((page) => github.request("GET /user/repos", { ...params, ...page }), {
    maxPages: 30,
  });
  const samples = new Map(items.map((repo) => [repo.owner.id, repo.full_name]));

  for (const name of samples.values()) if (!(await tryScope(github, name, "read"))) return name;

  return undefined;
}

/** Git allows no such name, so a write that names it can never happen. */
const NO_REF = "pullwire..permission-check";

const probes: Record<Scope, (github: GitHub, repo: RepoParams) => Promise<boolean>> = {
  async read(github, repo) {
    const params = { ...repo, per_page: 1 };
    const reads = Promise.all([
      github.request("GET /repos/{owner}/{repo}/branches", params),
      github.request("GET /repos/{owner}/{repo}/pulls", params),
    ]);

    return (await unless(["forbidden", "not-found"], reads)) !== undefined;
  },

  write: (github, repo) =>
    isPermitted(
      github.request("POST /repos/{owner}/{repo}/pulls", { ...repo, title: NO_REF, head: NO_REF, base: NO_REF }),
    ),

  merge: (github, repo) =>
    isPermitted(
      github.request("POST /repos/{owner}/{repo}/git/refs", {
        ...repo,
        ref: `refs/heads/${NO_REF}`,
        sha: "0".repeat(40),
      }),
    ),
};

/** Whether the client's token has the permission that a scope adds to the one before it. Nothing is changed. */
export function tryScope(github: GitHub, name: string, scope: Scope): Promise<boolean> {
  return probes[scope](github, repoParams({ name }));
}

/** GitHub checks a token's permissions before it looks for what a write names, so only one that has them gets 422. */
async function isPermitted(impossibleWrite: Promise<unknown>): Promise<boolean> {
  try {
    await impossibleWrite;
    return false;
  } catch (error) {
    if (!wasTurnedDown(error)) throw error;
    return isProblem(error) && error.githubStatus === 422;
  }
}

/** Tells `listener` the scopes that GitHub names in each answer. Only a classic token has any. */
export function onScopes(github: GitHub, listener: (scopes: string[]) => void): GitHub {
  github.hook.after("request", ({ headers }) => listener(headers["x-oauth-scopes"]?.match(/[^,\s]+/g) ?? []));

  return github;
}

/** Either scope both reads and writes. Without them, a classic token only reads what is public. */
export function classicAllows(scopes: string[], access: Access, scope: Scope): boolean {
  if (scopes.includes("repo")) return true;

  return !access.private && (scope === "read" || scopes.includes("public_repo"));
}

const NEEDS: Record<Scope, string> = {
  read: "read access to Contents and Pull requests",
  write: "write access to Pull requests",
  merge: "write access to Contents and Pull requests",
};

/** What to do about a token that lacks the permissions for a scope. */
export function tokenAdvice(scope: Scope): string {
  return `Give it ${NEEDS[scope]} (a classic one, the repo scope), or sign in with another.`;
}
