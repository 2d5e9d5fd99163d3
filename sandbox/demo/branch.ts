import type { Octokit } from "@octokit/core";

/** Text by path. `null` deletes the file. */
export type Files = Record<string, string | null>;

/** Turns `owner/name` into the two parameters that GitHub's routes take. */
export function locate(fullName: string): { owner: string; repo: string } {
  const [owner = "", repo = ""] = fullName.split("/");
  return { owner, repo };
}

/** A branch, as one actor writes to it. Each change is one commit and one push. */
export class Branch {
  readonly #request: Octokit["request"];
  readonly #repo: { owner: string; repo: string };
  readonly #name: string;

  constructor(octokit: Octokit, repo: string, name: string) {
    this.#request = octokit.request;
    this.#repo = locate(repo);
    this.#name = name;
  }

  /** Creates the branch one commit ahead of `base`, and gives that commit's SHA. */
  async createFrom(base: string, files: Files, message: string): Promise<string> {
    const sha = await this.#commitOn(base, files, message);
    await this.#request("POST /repos/{owner}/{repo}/git/refs", { ...this.#repo, ref: `refs/heads/${this.#name}`, sha });
    return sha;
  }

  /** Adds a commit, and gives its SHA. */
  async push(files: Files, message = `Update ${Object.keys(files)[0]}`): Promise<string> {
    return this.#moveTo(await this.#commitOn(this.#name, files, message), false);
  }

  /** Replaces its commits with one on top of `base`, as a rebase does, and gives that commit's SHA. */
  async rewrite(base: string, files: Files, message = `Rebase on ${base}`): Promise<string> {
    return this.#moveTo(await this.#commitOn(base, files, message), true);
  }

  async #moveTo(sha: string, force: boolean): Promise<string> {
    await this.#request("PATCH /repos/{owner}/{repo}/git/refs/{ref}", {
      ...this.#repo,
      ref: `heads/${this.#name}`,
      sha,
      force,
    });
    return sha;
  }

  async #commitOn(branch: string, files: Files, message: string): Promise<string> {
    const tip = await this.#request("GET /repos/{owner}/{repo}/git/ref/{ref}", {
      ...this.#repo,
      ref: `heads/${branch}`,
    });
    const parent = await this.#request("GET /repos/{owner}/{repo}/git/commits/{commit_sha}", {
      ...this.#repo,
      commit_sha: tip.data.object.sha,
    });

    const tree = await this.#request("POST /repos/{owner}/{repo}/git/trees", {
      ...this.#repo,
      base_tree: parent.data.tree.sha,
      tree: Object.entries(files).map(([path, content]) => ({
        path,
        mode: "100644" as const,
        type: "blob" as const,
        ...(content === null ? { sha: null } : { content }),
      })),
    });

    const commit = await this.#request("POST /repos/{owner}/{repo}/git/commits", {
      ...this.#repo,
      message,
      tree: tree.data.sha,
      parents: [parent.data.sha],
    });
    return commit.data.sha;
  }
}
