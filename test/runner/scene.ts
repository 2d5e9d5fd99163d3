import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFailed } from "vitest";
import type { NewPull } from "../../sandbox/demo/actor.ts";
import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Job, JobList } from "../../worker/contract.ts";
import type { Agent } from "../support/agent.ts";
import { Laptop } from "../support/laptop.ts";
import type { Launched } from "../support/process.ts";
import type { NewRepo, Repo } from "../support/repo.ts";
import type { Stack } from "../support/stack.ts";

/** A repository, and someone's machine with a clone of it. Its pull requests are alice's. */
export class RunnerScene {
  readonly repo: Repo;
  readonly laptop: Laptop;
  readonly token: string;
  readonly #stack: Stack;
  /** It starts monitors, and never listens. */
  readonly #author: Agent;

  private constructor(stack: Stack, repo: Repo, laptop: Laptop, token: string, author: Agent) {
    this.#stack = stack;
    this.repo = repo;
    this.laptop = laptop;
    this.token = token;
    this.#author = author;
  }

  /** `clone` has further options of `git clone`. */
  static async create(stack: Stack, login: string, options: NewRepo & { clone?: string[] } = {}): Promise<RunnerScene> {
    const repo = await stack.createRepo(options);
    const { token } = await stack.agent(login);
    const laptop = await Laptop.create(stack, token);

    const url = new URL(`/${repo.name}.git`, stack.sandbox.url);
    url.username = login;
    url.password = stack.actor(login).token;
    await laptop.git("clone", "--quiet", ...(options.clone ?? []), url.href, ".");

    return new RunnerScene(stack, repo, laptop, token, await stack.agent("alice"));
  }

  /** Starts `pullwire run`, and waits until it listens. */
  async run(args: string[], env?: Record<string, string>): Promise<Launched> {
    const runner = this.laptop.start(["run", ...args], env);
    onTestFailed(() => console.error(runner.stdout.replace(/^.* prompt:.*\n/gm, ""), runner.stderr));

    await expect.poll(() => runner.stderr, { timeout: 25_000 }).toContain("Ctrl-C stops it");
    return runner;
  }

  /** Opens a pull request, and asks bob to review it. */
  async needReview(options?: NewPull): Promise<Pull> {
    const pull = await this.repo.openPull(options);
    await this.askForReview(pull);
    return pull;
  }

  async askForReview(pull: Pull): Promise<void> {
    await this.#stack.settle();
    const requester = await this.#stack.agent("carol");
    const request = { ...pull.ref, reviewers: ["bob"] };

    expect(await requester.call("review_create", request)).toMatchObject({ status: "requested" });
    await this.#stack.settle();
  }

  /** Opens a pull request that alice monitors, and fails its CI. */
  async needFix(options?: NewPull): Promise<Pull> {
    const pull = await this.repo.openPull(options);
    await this.monitor(pull);
    await pull.check("lint", "failure");
    return pull;
  }

  async monitor(pull: Pull): Promise<void> {
    await this.#author.call("pr_monitor", { action: "start", ...pull.ref, debounceMinutes: 0 });
  }

  async jobs(): Promise<Job[]> {
    const headers = { authorization: `Bearer ${this.#author.token}` };
    const response = await fetch(`${this.#stack.url}/api/jobs?repo=${this.repo.name}`, { headers });
    const { jobs }: JobList = JSON.parse(await response.text());
    return jobs;
  }

  /** Of every try of every job. One that runs has none. */
  async outcomes(): Promise<(string | undefined)[]> {
    const tries = (await this.jobs()).flatMap((job) => job.tries);
    return tries.toSorted((left, right) => left.startedAt - right.startedAt).map(({ outcome }) => outcome);
  }

  async reviews(pull: Pull): Promise<string[]> {
    type Review = { state: string; user: { login: string } };
    const reviews = await this.#stack.alice.rest<Review[]>(`GET /repos/${pull.repo}/pulls/${pull.number}/reviews`);
    return reviews.map(({ user, state }) => `${user.login} ${state}`);
  }

  /** The subject of the commit that the pull request's branch is at. */
  async headOf(pull: Pick<Pull, "repo" | "branch">): Promise<string> {
    const route = `GET /repos/${pull.repo}/commits/{ref}`;
    return (
      await this.#stack.alice.rest<{ commit: { message: string } }>(route, { ref: pull.branch })
    ).commit.message.trim();
  }

  /** The jobs' folders that are on the machine now. */
  workFolders(): string[] {
    const runners = join(this.laptop.home, ".local", "state", "pullwire", "run");
    return readdirSync(runners).flatMap((runner) => readdirSync(join(runners, runner, "work")));
  }
}
