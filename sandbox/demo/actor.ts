import { randomUUID } from "node:crypto";
import { Octokit } from "@octokit/core";
import { Branch, type Files, locate } from "./branch.ts";
import { Pull } from "./pull.ts";

export const DEFAULT_REPO = "acme/widgets";

export interface NewPull {
  repo?: string;
  /** By default, one new file that conflicts with nothing. */
  files?: Files;
  title?: string;
  body?: string;
  draft?: boolean;
  base?: string;
  branch?: string;
}

/** Plays a person or a bot, through nothing but GitHub's ordinary API. */
export class Actor {
  readonly login: string;
  readonly token: string;
  readonly octokit: Octokit;
  readonly #cast: Cast;

  constructor(cast: Cast, login: string, token: string) {
    this.#cast = cast;
    this.login = login;
    this.token = token;
    this.octokit = new Octokit({ baseUrl: `${cast.url}/api/v3`, auth: token, userAgent: "sandbox-actor" });
  }

  /** Whoever posts checks and statuses. */
  get ci(): Actor {
    return this.#cast.actor("ci[bot]");
  }

  /** Any REST route, as in `rest("GET /repos/acme/widgets/pulls", { state: "all" })`. Gives the body. */
  async rest<Body = unknown>(route: string, params: Record<string, unknown> = {}): Promise<Body> {
    return (await this.octokit.request(route, params)).data;
  }

  graphql<Data = unknown>(query: string, variables: Record<string, unknown> = {}): Promise<Data> {
    return this.octokit.graphql<Data>(query, variables);
  }

  branch(name: string, repo = DEFAULT_REPO): Branch {
    return new Branch(this.octokit, repo, name);
  }

  /** A handle on a pull request that exists already. */
  async pull(number: number, repo = DEFAULT_REPO): Promise<Pull> {
    const { data } = await this.octokit.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", {
      ...locate(repo),
      pull_number: number,
    });
    return new Pull(this, { repo, number, url: data.html_url, branch: data.head.ref, headSha: data.head.sha });
  }

  async openPull(options: NewPull = {}): Promise<Pull> {
    const unique = randomUUID().slice(0, 8);
    const { repo = DEFAULT_REPO, base = "main", branch = `change-${unique}`, title = `Change ${unique}` } = options;
    const { files = { [`src/${unique}.js`]: `export const id = "${unique}";\n` }, body, draft } = options;

    const headSha = await this.branch(branch, repo).createFrom(base, files, title);
    const { data } = await this.octokit.request("POST /repos/{owner}/{repo}/pulls", {
      ...locate(repo),
      head: branch,
      base,
      title,
      body,
      draft,
    });

    return new Pull(this, { repo, number: data.number, url: data.html_url, branch, headSha });
  }
}

/** Everyone who has a token for one sandbox. */
export class Cast {
  readonly url: string;
  readonly #users: Record<string, { github: string }>;

  constructor({ url, users }: { url: string; users: Record<string, { github: string }> }) {
    this.url = url;
    this.#users = users;
  }

  actor(login: string): Actor {
    const user = this.#users[login];
    if (!user) throw new Error(`The sandbox has no ${login}. Pick one of ${Object.keys(this.#users).join(", ")}.`);
    return new Actor(this, login, user.github);
  }
}
