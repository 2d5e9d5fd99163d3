import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { Check } from "../../core/snapshot.ts";
import { DAY, SECOND } from "../../core/time.ts";
import type { Cache } from "../../durable/cache.ts";
import { cache } from "../../durable/schema.ts";
import { readAnnotations, readReport } from "../../github/check-reports.ts";
import type { GitHub } from "../../github/client.ts";
import { readJob, streamLog } from "../../github/runs.ts";
import { fingerprintOf } from "../rules/fingerprint.ts";
import { causeReader, type Findings } from "../rules/logs/failure.ts";
import { cleaned, readLines } from "../rules/logs/lines.ts";
import type { Explanation } from "../rules/records.ts";

/** An entry for a schema, by check run. A log can come a moment after its job has ended, so its absence is not kept. */
export const explanationCache = cache<Explanation>("explanations", 0, {
  life: ({ excerpt }) => (excerpt ? 30 * DAY : SECOND),
  size: 30,
});

/** Reads why a check run failed, unless that is known or being read. */
export function explain(known: Cache<Explanation>, github: GitHub, repo: RepoRef, check: Check): Promise<Explanation> {
  return known.get(String(check.id), async () => {
    const job = check.workflow && (await unless(["not-found", "forbidden"], readJob(github, repo, check.id)));
    const log = job && (await streamLog(github, repo, check.id));
    const logged = log && (await readLines(log, cleaned(causeReader(job.failedStep))));
    const { text, errors, tests, infrastructure } = logged?.text ? logged : await readReported(github, repo, check);

    return {
      excerpt: text,
      step: job?.failedStep?.name,
      fingerprint: await fingerprintOf(check.name, errors),
      infrastructure,
      tests,
      run: job && { id: job.run, attempt: job.attempt },
    };
  });
}

/** Another service's check has no log, and neither has a job whose runner was lost. An annotation then says so. */
async function readReported(github: GitHub, repo: RepoRef, check: Check): Promise<Findings> {
  const report = await unless(["not-found"], readReport(github, repo, check.id));
  const annotations = report?.annotations ? (await readAnnotations(github, repo, report, 0)).items : [];

  const errors = annotations
    .filter(({ level }) => level === "failure")
    .map(
      ({ path, line, untrusted }) => `##[error]${path === ".github" ? "" : `${path}:${line}: `}${untrusted.message}`,
    );
  const { title, summary, text } = report?.output ?? {};

  return readLines([[title, summary, text, ...errors].filter(Boolean).join("\n")], cleaned(causeReader(undefined)));
}
