import { randomUUID } from "node:crypto";
import type { Octokit } from "@octokit/core";
import { hasGitHubStatus } from "../../client/cli/deploy/github.ts";
import { messageOf } from "../../client/local/errors.ts";

export const CHECK = "pullwire/smoke";

export interface Undo {
  what: string;
  run(): Promise<unknown>;
}

export interface Branch {
  name: string;
  sha: string;
}

export interface Pull {
  number: number;
  head: Branch;
}

export interface PostedComment {
  path: string;
  startLine?: number;
  line?: number;
  side?: string;
  body: string;
}

/** The new text of each path, or null to delete it. */
type Files = Record<string, string | null>;

/** GitHub, as the author of the test's pull requests. Whatever it makes, it leaves an undo for. */
export class ScratchRepo {
  readonly name: string;
  /** Begins the name of each branch and file. */
  readonly prefix = `pullwire-smoke-${randomUUID().slice(0, 8)}`;
  readonly #github: Octokit;
  readonly #where: { owner: string; repo: string };
  readonly #defer: (undo: Undo) => void;

  constructor(github: Octokit, name: string, defer: (undo: Undo) => void) {
    const [owner = "", repo = ""] = name.split("/");
    this.name = name;
    this.#github = github;
    this.#where = { owner, repo };
    this.#defer = defer;
  }

  async defaultBranch(): Promise<Branch> {
    const { data } = await this.#github.request("GET /repos/{owner}/{repo}", this.#where);

    return this.branch(data.default_branch);
  }

  async branch(name: string): Promise<Branch> {
    const ref = { ...this.#where, ref: `heads/${name}` };
    const { data } = await this.#github.request("GET /repos/{owner}/{repo}/git/ref/{ref}", ref);

    return { name, sha: data.object.sha };
  }

  hasBranch(name: string): Promise<boolean> {
    return this.branch(name).then(
      () => true,
      (error: unknown) => (hasGitHubStatus(error, 404) ? false : Promise.reject(error)),
    );
  }

  async createBranch(label: string, from: Branch, files: Files): Promise<Branch> {
    const name = `${this.prefix}-${label}`;
    const sha = await this.#commit(from, files);

    // Left first, since the branch can come to be although the answer is lost.
    this.#defer({ what: `delete the branch ${name}`, run: () => this.deleteBranch(name) });
    await this.#github.request("POST /repos/{owner}/{repo}/git/refs", {
      ...this.#where,
      ref: `refs/heads/${name}`,
      sha,
    });

    return { name, sha };
  }

  async push(branch: Branch, files: Files): Promise<Branch> {
    const sha = await this.#commit(branch, files);
    const ref = { ...this.#where, ref: `heads/${branch.name}`, sha };
    await this.#github.request("PATCH /repos/{owner}/{repo}/git/refs/{ref}", ref);

    return { ...branch, sha };
  }

  async deleteBranch(name: string): Promise<void> {
    await this.#github
      .request("DELETE /repos/{owner}/{repo}/git/refs/{ref}", { ...this.#where, ref: `heads/${name}` })
      .catch((error: unknown) => {
        if (!hasGitHubStatus(error, 404) && !/does not exist/.test(messageOf(error))) throw error;
      });
  }

  async treeOf({ sha }: Branch): Promise<string> {
    const commit = { ...this.#where, commit_sha: sha };

    return (await this.#github.request("GET /repos/{owner}/{repo}/git/commits/{commit_sha}", commit)).data.tree.sha;
  }

  /** A commit status, since only an App can post a check run. */
  async report({ sha }: Branch, state: "pending" | "failure" | "success"): Promise<void> {
    const status = { ...this.#where, sha, context: CHECK, state };
    await this.#github.request("POST /repos/{owner}/{repo}/statuses/{sha}", status);
  }

  async openPull(head: Branch, base: Branch): Promise<Pull> {
    const { data } = await this.#github.request("POST /repos/{owner}/{repo}/pulls", {
      ...this.#where,
      base: base.name,
      head: head.name,
      title: "Pullwire smoke test",
      body: "Opened by `npm run smoke`, which cleans up after itself.",
    });

    const pull = { number: data.number, head };
    this.#defer({ what: `close ${this.name}#${pull.number}`, run: () => this.close(pull) });
    return pull;
  }

  /** Closed ones too. */
  async pullsInto(base: Branch): Promise<Pull[]> {
    const { data } = await this.#github.request("GET /repos/{owner}/{repo}/pulls", {
      ...this.#where,
      base: base.name,
      state: "all",
    });

    return data.map(({ number, head }) => ({ number, head: { name: head.ref, sha: head.sha } }));
  }

  async read(pull: Pull): Promise<{ open: boolean; merged: boolean; labels: string[] }> {
    const { data } = await this.#github.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", this.#at(pull));

    return { open: data.state === "open", merged: data.merged, labels: data.labels.map(({ name }) => name) };
  }

  async renamedFiles(pull: Pull): Promise<string[]> {
    const { data } = await this.#github.request("GET /repos/{owner}/{repo}/pulls/{pull_number}/files", this.#at(pull));

    return data.filter(({ status }) => status === "renamed").map(({ filename }) => filename);
  }

  async reviewComments(pull: Pull): Promise<PostedComment[]> {
    const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}/comments";
    const { data } = await this.#github.request(route, this.#at(pull));

    return data.map(({ path, start_line, line, side, body }) => ({
      path,
      startLine: start_line ?? undefined,
      line,
      side,
      body,
    }));
  }

  async close(pull: Pull): Promise<void> {
    if (!(await this.read(pull)).open) return;

    await this.#github.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", {
      ...this.#at(pull),
      state: "closed",
    });
  }

  #at({ number }: Pull): { owner: string; repo: string; pull_number: number } {
    return { ...this.#where, pull_number: number };
  }

  async #commit(parent: Branch, files: Files): Promise<string> {
    const tree = await this.#github.request("POST /repos/{owner}/{repo}/git/trees", {
      ...this.#where,
      base_tree: await this.treeOf(parent),
      tree: Object.entries(files).map(([path, content]) => ({
        path,
        mode: "100644" as const,
        type: "blob" as const,
        ...(content === null ? { sha: null } : { content }),
      })),
    });

    const commit = { ...this.#where, message: "Pullwire smoke test", tree: tree.data.sha, parents: [parent.sha] };
    return (await this.#github.request("POST /repos/{owner}/{repo}/git/commits", commit)).data.sha;
  }
}
