import { clip, firstPage, pageOf } from "../../../core/paging.ts";
import { githubAs } from "../../../durable/env.ts";
import { type CheckReport, listReports, readAnnotations, readReport } from "../../../github/check-reports.ts";
import type { GitHub } from "../../../github/client.ts";
import { readRun } from "../../../github/runs.ts";
import { readLines } from "../../rules/logs/lines.ts";
import { pageReader } from "../../rules/logs/pages.ts";
import { offset } from "../inputs.ts";
import { toolAction } from "../toolset.ts";
import { type Build, buildInput, buildOf } from "./target.ts";

const REPORT_LENGTH = 4000;
const ANNOTATIONS_AT_ONCE = 50;
const CHECKS_AT_ONCE = 6;

/** A test reporter posts a check of its own, which GitHub files under any run of the commit. So a run means them all. */
async function reportsOf(github: GitHub, build: Build): Promise<CheckReport[]> {
  if ("job" in build) return [await readReport(github, build.repo, build.job)];

  const sha =
    "run" in build
      ? (await readRun(github, build.repo, build.run)).sha
      : (await build.pull.object.actions.reading.outline(build.pull.ref)).headSha;
  return listReports(github, build.repo, sha);
}

function textOf({ output: { title, summary, text } }: CheckReport): string {
  return [title, summary, text].filter(Boolean).join("\n\n");
}

/** What other services' failed checks say of themselves, which stands in for the log that they do not have. */
export async function failureReports(github: GitHub, build: Build, among?: number[]): Promise<object[]> {
  const failed = (await reportsOf(github, build)).filter(({ id, failed }) => failed && (among?.includes(id) ?? true));

  return failed.slice(0, CHECKS_AT_ONCE).map(summaryOf);
}

function about({ id, name, state }: CheckReport): object {
  return { job: id, name, state };
}

function summaryOf(check: CheckReport): object {
  return { ...about(check), untrusted: { report: clip(textOf(check), REPORT_LENGTH) } };
}

export const tests = toolAction({
  scope: "read",
  input: { ...buildInput, offset },

  async run({ offset = 0, ...input }, call) {
    const build = await buildOf(call, input);
    const checks = await reportsOf(githubAs(call.env, call.agent), build);

    const [only] = checks;
    if ("job" in build && only) {
      const { text, nextOffset } = await readLines([textOf(only)], pageReader(offset));
      return { ...about(only), untrusted: { report: text }, nextOffset };
    }

    const reports = checks.filter(textOf).map(summaryOf);
    const next = reports.length > 0 ? "Pass a job for its whole report." : "No check has a report. Try log.";
    return { ...pageOf(reports, offset), next };
  },
});

export const problems = toolAction({
  scope: "read",
  input: { ...buildInput, offset },

  async run({ offset = 0, ...input }, call) {
    const github = githubAs(call.env, call.agent);
    const build = await buildOf(call, input);
    const checks = await reportsOf(github, build);

    // All the checks' annotations count as one list. Each says how many it has, so only those on this page are read.
    const stretches: { check: CheckReport; from: number }[] = [];
    let total = 0;
    for (const check of checks) {
      const from = Math.max(0, offset - total);
      if (from < check.annotations && total < offset + ANNOTATIONS_AT_ONCE) stretches.push({ check, from });
      total += check.annotations;
    }

    const goesOn = stretches.findIndex(({ check, from }) => pageEnd(from) < check.annotations);
    const read = stretches.slice(0, Math.min(CHECKS_AT_ONCE, goesOn === -1 ? stretches.length : goesOn + 1));
    const lists = await Promise.all(
      read.map(async ({ check, from }) => {
        const paging = { page: pageEnd(from) / ANNOTATIONS_AT_ONCE, per_page: ANNOTATIONS_AT_ONCE };
        return (await readAnnotations(github, build.repo, check, paging)).slice(from % ANNOTATIONS_AT_ONCE);
      }),
    );

    const found = lists.flat();
    return { total, ...firstPage(found, offset, found.length > 0 && offset + found.length < total) };
  },
});

/** Where the page of GitHub's that holds this annotation ends. */
function pageEnd(index: number): number {
  return (Math.floor(index / ANNOTATIONS_AT_ONCE) + 1) * ANNOTATIONS_AT_ONCE;
}
