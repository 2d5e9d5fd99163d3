import { z } from "zod";
import { githubAs } from "../../../durable/env.ts";
import type { GitHub } from "../../../github/client.ts";
import { type Job, listJobs, readJob } from "../../../github/toolsets/builds.ts";
import { streamLog } from "../../../github/toolsets/streams.ts";
import { cleaned } from "../../../rules/logs/clean.ts";
import { failureReader } from "../../../rules/logs/failure.ts";
import { type LineReader, readLines } from "../../../rules/logs/lines.ts";
import { pageReader, searchReader } from "../../../rules/logs/pages.ts";
import { offset } from "../inputs.ts";
import { toolAction } from "../toolset.ts";
import { failureReports } from "./reports.ts";
import { type Build, buildInput, buildOf } from "./target.ts";

const OTHERS_SHOWN = 10;

async function choose(github: GitHub, build: Build): Promise<{ job?: Job; others: Job[] }> {
  if ("job" in build) return { job: await readJob(github, build.repo, build.job), others: [] };

  const jobs = "run" in build ? await listJobs(github, build.repo, build.run) : await jobsOfPull(github, build);
  const failed = jobs.filter((job) => job.failed || jobs.length === 1);

  // When one job of a matrix fails, the others are cancelled, and their logs explain nothing.
  const job = failed.find(({ state }) => state !== "cancelled") ?? failed[0];
  return { job, others: failed.filter((other) => other !== job) };
}

async function jobsOfPull(github: GitHub, { repo, pull }: Extract<Build, { pull: unknown }>): Promise<Job[]> {
  const failed = await pull.object.actions.reading.failedJobs(pull.ref);

  return Promise.all(failed.slice(0, OTHERS_SHOWN + 1).map((id) => readJob(github, repo, id)));
}

function readerFor(job: Job, search: string | undefined, offset: number | undefined): LineReader<{ text: string }> {
  if (search !== undefined) return searchReader(search, offset ?? 0);

  return offset === undefined ? failureReader(job.failedStep) : pageReader(offset);
}

export const log = toolAction({
  scope: "read",
  input: { ...buildInput, search: z.string().min(1).max(200).optional().describe("Plain text"), offset },

  async run({ search, offset, ...input }, call) {
    const github = githubAs(call.env, call.agent);
    const build = await buildOf(call, input);

    const { job, others } = await choose(github, build);
    if (!job) {
      const checks = await failureReports(github, build);
      if (checks.length > 0)
        return { status: "no-log", checks, next: "These are not Actions jobs; this is all they report." };

      return { status: "no-failed-job", next: "Name a job to read its log." };
    }

    const about = { job: job.id, run: job.run, name: job.name, state: job.state, failedStep: job.failedStep?.name };
    const chunks = await streamLog(github, build.repo, job.id);
    if (!chunks) return { status: "no-log", ...about, next: "A job has a log only from its end until that expires." };

    const { text, ...extent } = await readLines(chunks, cleaned(readerFor(job, search, offset)));
    const alsoFailed = others.slice(0, OTHERS_SHOWN).map(({ id, name }) => ({ job: id, name }));
    return { ...about, untrusted: { log: text }, ...extent, alsoFailed: others.length > 0 ? alsoFailed : undefined };
  },
});
