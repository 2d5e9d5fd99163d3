import { isProblem, Problem, wasTurnedDown } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import type { GitHub } from "../../github/client.ts";
import { readRun, rerunFailedJobs } from "../../github/runs.ts";
import type { Failure } from "../rules/records.ts";

/** Runs the failed jobs of one run again. It is safe to repeat after a lost answer. */
export async function rerun(
  github: GitHub,
  repo: RepoRef,
  failures: Failure[],
  isStillWanted: () => boolean,
): Promise<"accepted" | "refused" | "unwanted"> {
  const failed = failures[0]?.cause?.run;
  if (!failed) return "refused";

  try {
    const run = await readRun(github, repo, failed.id);
    if (run.attempt > failed.attempt) return "accepted";
    if (!run.conclusion) throw new Problem("outage", `GitHub does not show yet that run ${run.id} has ended.`);
    if (!isStillWanted()) return "unwanted";

    await rerunFailedJobs(github, repo, run.id);
    return "accepted";
  } catch (error) {
    if (wasTurnedDown(error) || isProblem(error, "unauthorized", "suspended")) return "refused";
    throw error;
  }
}
