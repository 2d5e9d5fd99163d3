import { createWriteStream } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { found } from "./errors.ts";
import { slugOf } from "./model/accounts.ts";
import * as actions from "./model/actions.ts";
import { createSuite, setSuiteProgress } from "./model/checks.ts";
import type { Annotation, CheckRun, Repo, Step } from "./state/records.ts";
import type { World } from "./state/world.ts";
import { logPath } from "./web/logs.ts";

export type RunReport = {
  /** `owner/name` */
  repo: string;
  sha: string;
  /** Its name, such as `CI`. */
  workflow: string;
  event?: string;
  branch?: string;
  /** A run from a fork that a maintainer must approve. */
  awaitsApproval?: boolean;
};

export type JobReport = {
  name: string;
  /** Without one, the job is in progress. */
  conclusion?: "success" | "failure" | "cancelled" | "skipped" | "neutral" | "timed_out";
  steps?: (Pick<Step, "name"> & Partial<Step>)[];
  /** Served exactly as given. */
  log?: string | Iterable<string>;
  annotations?: Annotation[];
  output?: Partial<CheckRun["output"]>;
};

const skipMarks = /\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|\n\n\nskip-checks: ?true\s*$/i;

/** Whether a commit's message keeps workflows from starting on that event. */
export const skipsWorkflows = (message: string, event = "pull_request"): boolean =>
  ["push", "pull_request"].includes(event) && skipMarks.test(message);

/** Plays GitHub Actions. Approving, cancelling, dispatching and re-running are REST calls. */
export type Runner = {
  /** Queues a run, which has no checks yet, and returns its id. Throws where `[skip ci]` rules the run out. */
  startRun(run: RunReport): number;
  /** Starts or updates the job of this name in the run's current attempt, and returns its id. */
  reportJob(runId: number, job: JobReport): Promise<number>;
  /** Leaves a suite that failed at startup, with no run behind it. */
  failToStart(commit: Pick<RunReport, "repo" | "sha">): void;
  /** Ends the run, by default as its worst job ended. */
  finishRun(runId: number, conclusion?: string): void;
  /** Plays a whole run, given each job's conclusion by its name, and returns its id. `[skip ci]` leaves none. */
  playRun(run: RunReport, jobs: Record<string, JobReport["conclusion"]>): Promise<number | undefined>;
};

export function runner(world: World): Runner {
  const step = (given: Pick<Step, "name"> & Partial<Step>): Step => ({
    status: given.conclusion ? "completed" : "in_progress",
    conclusion: null,
    startedAt: world.stamp(),
    completedAt: given.conclusion ? world.stamp() : null,
    ...given,
  });

  function commitOf(run: RunReport): { repo: Repo; sha: string; isSkipped: boolean } {
    const repo = found(world.findRepo(run.repo), `No repository ${run.repo}`);
    const git = world.git(repo.id);
    const sha = found(git.resolve(run.sha), `No commit ${run.sha}`);
    return { repo, sha, isSkipped: skipsWorkflows(git.objects.commit(sha).message, run.event) };
  }

  const self: Runner = {
    startRun(run) {
      const { workflow: title, event = "pull_request" } = run;
      const { repo, sha, isSkipped } = commitOf(run);
      if (isSkipped) throw new Error(`GitHub starts no workflow for ${sha}, whose message asks to skip CI.`);

      const workflow =
        actions.workflowsOf(world, repo).find((each) => each.name === title) ??
        actions.registerWorkflow(world, repo, title, `${actions.workflowFolder}/${slugOf(title)}.yml`);
      return actions.startRun(world, workflow, { ...run, sha, event, actor: "alice" }).id;
    },

    async reportJob(runId, { name, conclusion, steps, log, annotations, output }) {
      const run = world.db.runs.need(runId);
      const { id } = actions.saveJob(world, run, name, {
        status: "in_progress",
        annotations,
        job: steps && { attempt: run.attempt, steps: steps.map(step) },
        output: output && { title: null, summary: null, text: null, ...output },
      });

      if (log !== undefined) {
        await mkdir(dirname(logPath(world, id)), { recursive: true });
        await pipeline(Readable.from(log), createWriteStream(logPath(world, id)));
      }
      if (conclusion) actions.saveJob(world, run, name, { conclusion });
      return id;
    },

    failToStart({ repo: name, sha }) {
      const repo = found(world.findRepo(name), `No repository ${name}`);
      const suite = createSuite(world, found(world.db.apps.of("github-actions")[0]), repo, sha);
      setSuiteProgress(world, suite, { status: "completed", conclusion: "startup_failure" });
    },

    finishRun: (runId, conclusion) => actions.finishRun(world, world.db.runs.need(runId), conclusion),

    async playRun(run, jobs) {
      if (commitOf(run).isSkipped) return undefined;

      const id = self.startRun(run);
      for (const [name, conclusion] of Object.entries(jobs)) await self.reportJob(id, { name, conclusion });

      self.finishRun(id);
      return id;
    },
  };

  return self;
}
