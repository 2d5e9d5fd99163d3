import type { Pull } from "../../sandbox/demo/pull.ts";
import type { JobReport } from "../../sandbox/runner.ts";
import type { Stack } from "../support/stack.ts";
import { stamped } from "../toolsets/toolsets.ts";

export const MINUTE = 60_000;

export type Outcome = Omit<JobReport, "name">;

/** A job that fails with these lines. */
export function failing(...lines: string[]): Outcome {
  const step = ["##[group]Run npm test", "npm test", "##[endgroup]"];

  return { conclusion: "failure", log: stamped([...step, ...lines, "##[error]Process completed with exit code 1."]) };
}

let port = 40_000;

export const PASSING: Outcome = { conclusion: "success" };
export const reset = (): Outcome =>
  failing(" FAIL  cart.test.js > loads", `Error: read ECONNRESET 127.0.0.1:${port++}`);
export const assertion = (): Outcome => failing(" FAIL  cart.test.js > loads", "AssertionError: expected 3 to be 4");
export const registryDown = (): Outcome => failing("npm error code E503", "npm error 503 Service Unavailable");

type Commit = Pick<Pull, "repo" | "headSha">;

/** Plays GitHub Actions, and waits for Pullwire to take in each step. */
export class Actions {
  readonly #stack: Stack;

  constructor(stack: Stack) {
    this.#stack = stack;
  }

  start({ repo, headSha }: Commit, event?: string): number {
    return this.#stack.sandbox.startRun({ repo, sha: headSha, workflow: "CI", event });
  }

  async report(run: number, jobs: Record<string, Outcome>): Promise<void> {
    for (const [name, outcome] of Object.entries(jobs)) await this.#stack.sandbox.reportJob(run, { name, ...outcome });
    await this.#stack.quiet();
  }

  /** Ends the run's present attempt with these jobs. */
  async finish(run: number, jobs: Record<string, Outcome> = {}): Promise<void> {
    for (const [name, outcome] of Object.entries(jobs)) await this.#stack.sandbox.reportJob(run, { name, ...outcome });
    this.#stack.sandbox.finishRun(run);
    await this.#stack.quiet();
  }

  async play(commit: Commit, jobs: Record<string, Outcome>, event?: string): Promise<number> {
    const run = this.start(commit, event);
    await this.finish(run, jobs);

    return run;
  }

  /** The job fails, a person runs it again, and it passes. */
  async flake(pull: Pull, jobs: Record<string, Outcome> = { test: reset() }, takes = 0): Promise<void> {
    const run = await this.play(pull, jobs);
    await this.#stack.alice.rest(`POST /repos/${pull.repo}/actions/runs/${run}/rerun-failed-jobs`);
    if (takes > 0) await this.#stack.advance(takes);

    await this.finish(run, Object.fromEntries(Object.keys(jobs).map((name) => [name, PASSING])));
  }

  async attempt(repo: string, run: number): Promise<number> {
    return (await this.#stack.alice.rest<{ run_attempt: number }>(`GET /repos/${repo}/actions/runs/${run}`))
      .run_attempt;
  }
}
