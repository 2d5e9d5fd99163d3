import type { Actor } from "./actor.ts";
import type { Files } from "./branch.ts";

type Conclusion = "success" | "failure" | "neutral" | "cancelled" | "skipped" | "timed_out" | "action_required";
export type CheckState = "queued" | "in_progress" | Conclusion;

export interface CheckOptions {
  /** By default, the head that was last pushed through this handle. */
  sha?: string;
  output?: { title: string; summary: string };
}

export interface ReviewComment {
  path: string;
  line: number;
  body: string;
}

interface Identity {
  repo: string;
  number: number;
  url: string;
  branch: string;
  headSha: string;
}

interface Created {
  id: number;
  node_id: string;
}

/** A pull request in one actor's hands. Checks and statuses always come from CI. */
export class Pull {
  readonly #actor: Actor;
  readonly #identity: Identity;
  /** The ids of unfinished check runs, by SHA and name. */
  readonly #running: Map<string, number>;

  constructor(actor: Actor, identity: Identity, running = new Map<string, number>()) {
    this.#actor = actor;
    this.#identity = identity;
    this.#running = running;
  }

  get repo(): string {
    return this.#identity.repo;
  }

  get number(): number {
    return this.#identity.number;
  }

  get url(): string {
    return this.#identity.url;
  }

  get branch(): string {
    return this.#identity.branch;
  }

  get headSha(): string {
    return this.#identity.headSha;
  }

  /** The input by which a tool knows it. */
  get ref(): { repo: string; pr: number } {
    return { repo: this.repo, pr: this.number };
  }

  /** The same pull request in someone else's hands. */
  as(actor: Actor): Pull {
    return new Pull(actor, this.#identity, this.#running);
  }

  async push(files: Files, message?: string): Promise<string> {
    this.#identity.headSha = await this.#actor.branch(this.branch, this.repo).push(files, message);
    return this.headSha;
  }

  /** Force-pushes one commit with these files on top of `base`. */
  async rebase(files: Files, base = "main"): Promise<string> {
    this.#identity.headSha = await this.#actor.branch(this.branch, this.repo).rewrite(base, files);
    return this.headSha;
  }

  /** Moves the unfinished check run of this name along or, as a re-run does, starts a new one. */
  async check(name: string, state: CheckState, { sha = this.headSha, output }: CheckOptions = {}): Promise<Created> {
    const key = `${sha} ${name}`;
    const id = this.#running.get(key);
    const finished = state !== "queued" && state !== "in_progress";
    const progress = { name, output, ...(finished ? { status: "completed", conclusion: state } : { status: state }) };

    const ci = this.as(this.#actor.ci);
    const run = await (id === undefined
      ? ci.#call<Created>("POST", "check-runs", { ...progress, head_sha: sha })
      : ci.#call<Created>("PATCH", `check-runs/${id}`, progress));

    if (finished) this.#running.delete(key);
    else this.#running.set(key, run.id);
    return run;
  }

  status(context: string, state: "pending" | "success" | "failure" | "error", sha = this.headSha): Promise<Created> {
    return this.as(this.#actor.ci).#call("POST", `statuses/${sha}`, { context, state });
  }

  comment(body: string): Promise<Created> {
    return this.#call("POST", `issues/${this.number}/comments`, { body });
  }

  review(
    event: "APPROVE" | "REQUEST_CHANGES" | "COMMENT",
    body?: string,
    comments?: ReviewComment[],
  ): Promise<Created> {
    return this.#call("POST", `pulls/${this.number}/reviews`, { event, body, comments });
  }

  /** Starts a review thread. */
  thread(comment: ReviewComment): Promise<Created> {
    return this.#call("POST", `pulls/${this.number}/comments`, { ...comment, commit_id: this.headSha });
  }

  reply(commentId: number, body: string): Promise<Created> {
    return this.#call("POST", `pulls/${this.number}/comments/${commentId}/replies`, { body });
  }

  async labels(): Promise<string[]> {
    const labels = await this.#call<{ name: string }[]>("GET", `issues/${this.number}/labels`, { per_page: 100 });
    return labels.map((label) => label.name);
  }

  async addLabel(name: string): Promise<void> {
    await this.#call("POST", `issues/${this.number}/labels`, { labels: [name] });
  }

  async removeLabel(name: string): Promise<void> {
    await this.#call("DELETE", `issues/${this.number}/labels/{name}`, { name });
  }

  async update(changes: { title?: string; body?: string; base?: string; state?: "open" | "closed" }): Promise<void> {
    await this.#call("PATCH", `pulls/${this.number}`, changes);
  }

  close(): Promise<void> {
    return this.update({ state: "closed" });
  }

  async merge(method: "merge" | "squash" | "rebase" = "squash"): Promise<void> {
    await this.#call("PUT", `pulls/${this.number}/merge`, { merge_method: method });
  }

  #call<Body>(method: string, path: string, params: Record<string, unknown>): Promise<Body> {
    return this.#actor.rest<Body>(`${method} /repos/${this.repo}/${path}`, params);
  }
}
