import { unless } from "../../problem.ts";
import { allPages, type GitHub, repoParams } from "../client.ts";

/** A fine-grained token and an App's user token have permissions of their own. A classic one reads all that it sees. */
export function hasOwnPermissions(token: string): boolean {
  return /^(github_pat|ghu)_/.test(token);
}

/**
 * A private repository that the client's token sees, but whose code or pull requests it may not read. GitHub lists no
 * token's permissions, so they are tried, once for each owner: they are the same on all of one owner's repositories.
 */
export async function findUnreadable(github: GitHub): Promise<string | undefined> {
  const { items } = await allPages(
    async (page) => (await github.request("GET /user/repos", { ...page, visibility: "private" })).data,
    30,
  );
  const samples = new Map(items.map((repo) => [repo.owner.id, repo.full_name]));

  for (const name of samples.values()) {
    const params = { ...repoParams({ name }), per_page: 1 };
    const reads = Promise.all([
      github.request("GET /repos/{owner}/{repo}/branches", params),
      github.request("GET /repos/{owner}/{repo}/pulls", params),
    ]);

    if (!(await unless(["forbidden", "not-found"], reads))) return name;
  }

  return undefined;
}
