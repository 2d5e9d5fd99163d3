import { randomUUID } from "node:crypto";
import type { Octokit } from "@octokit/core";
import { hasGitHubStatus } from "../../client/cli/deploy/github.ts";
import { messageOf } from "../../client/local/errors.ts";

export const CHECK = "pullwire/smoke";

/** A pull request that exists for one smoke test, which plays its author and its CI. */
export class ScratchPull {
  readonly repo: string;
  number = 0;
  readonly #github: Octokit;
  readonly #where: { owner: string; repo: string };
  readonly #branch = `pullwire-smoke-${randomUUID().slice(0, 8)}`;
  #branched = false;
  #headSha = "";

  constructor(github: Octokit, name: string) {
    const [owner = "", repo = ""] = name.split("/");
    this.repo = name;
    this.#github = github;
    this.#where = { owner, repo };
  }

  async open(): Promise<void> {
    const github = this.#github;
    const base = (await github.request("GET /repos/{owner}/{repo}", this.#where)).data.default_branch;
    const tip = await github.request("GET /repos/{owner}/{repo}/git/ref/{ref}", {
      ...this.#where,
      ref: `heads/${base}`,
    });

    // Set first, since the branch can come to be although the answer is lost.
    this.#branched = true;
    await github.request("POST /repos/{owner}/{repo}/git/refs", {
      ...this.#where,
      ref: `refs/heads/${this.#branch}`,
      sha: tip.data.object.sha,
    });
    await this.push("first");

    const { data } = await github.request("POST /repos/{owner}/{repo}/pulls", {
      ...this.#where,
      base,
      head: this.#branch,
      title: "Pullwire smoke test",
      body: "Opened by `npm run smoke`, which closes it again.",
    });
    this.number = data.number;
  }

  async push(name: string): Promise<void> {
    const { data } = await this.#github.request("PUT /repos/{owner}/{repo}/contents/{path}", {
      ...this.#where,
      branch: this.#branch,
      path: `${this.#branch}-${name}.txt`,
      message: `Add the smoke test's ${name} file`,
      content: btoa(`${name}\n`),
    });
    this.#headSha = data.commit.sha ?? "";
  }

  /** A commit status, since only an App can post a check run. */
  async report(state: "pending" | "failure" | "success"): Promise<void> {
    const status = { ...this.#where, sha: this.#headSha, context: CHECK, state };
    await this.#github.request("POST /repos/{owner}/{repo}/statuses/{sha}", status);
  }

  async labels(): Promise<string[]> {
    const issue = { ...this.#where, issue_number: this.number, per_page: 100 };
    const { data } = await this.#github.request("GET /repos/{owner}/{repo}/issues/{issue_number}/labels", issue);

    return data.map(({ name }) => name);
  }

  async close(): Promise<void> {
    if (!this.number) return;

    await this.#github
      .request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", {
        ...this.#where,
        pull_number: this.number,
        state: "closed",
      })
      .catch((error: unknown) => {
        throw new Error(`Close ${this.repo}#${this.number} yourself: GitHub said "${messageOf(error)}".`);
      });
  }

  async deleteBranch(): Promise<void> {
    if (!this.#branched) return;

    await this.#github
      .request("DELETE /repos/{owner}/{repo}/git/refs/{ref}", { ...this.#where, ref: `heads/${this.#branch}` })
      .catch((error: unknown) => {
        if (hasGitHubStatus(error, 404) || /does not exist/.test(messageOf(error))) return;
        throw new Error(`Delete the branch ${this.#branch} yourself: GitHub said "${messageOf(error)}".`);
      });
  }
}
