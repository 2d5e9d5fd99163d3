import { Hono } from "hono";
import { z } from "zod";
import { evenInOutage } from "../../api/call.ts";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import { pullInput } from "../../api/tool.ts";
import { asPersonOrTheirToken, asViewer, callOf } from "../../auth/index.ts";
import { actorOf, agentName } from "../../core/agent.ts";
import { strictObject } from "../../core/input.ts";
import { Problem } from "../../core/problem.ts";
import { queryOf, text, visibleRepositoriesOf } from "../../dashboard/index.ts";
import type { Job, JobList, RunnerListing } from "../contract.ts";
import { JOB_KINDS } from "../rules/records.ts";
import { inListOrder } from "../rules/view.ts";
import type { ConnectedRunner } from "../state/runners.ts";
import { jobId } from "./runners.ts";

const listQuery = strictObject({ repo: text, pr: z.coerce.number().int().min(1).optional() });
const jobRequest = strictObject({ ...pullInput, id: jobId });

function listingOf({ agent, repo, kinds = [...JOB_KINDS], ...rest }: ConnectedRunner): RunnerListing {
  return { agent: agentName(agent), repo: repo.name, kinds, ...rest };
}

/** Anyone who may push can stop a job. Only a person can start one again, so that no loop of agents passes a cap. */
export const jobList = new Hono<Authenticated>()
  .basePath("/api/jobs")
  .get("/", asViewer, async (c) => {
    const call = callOf(c, "read");
    const { repo, pr } = queryOf(c, listQuery);
    if (pr && !repo) throw new Problem("input", 'Pass repo ("owner/name") beside pr.');

    const repositories = await visibleRepositoriesOf(call, repo);
    const [jobs, runners] = await Promise.all([
      repositories.ask<Job[]>((installation, repoIds) => installation.jobs.list(repoIds, pr)),
      repositories.ask<ConnectedRunner[]>((installation, repoIds) => installation.jobs.runners(repoIds)),
    ]);

    return Response.json({
      jobs: inListOrder(jobs.flat()),
      runners: runners.flat().map(listingOf),
      unavailable: repositories.unavailable(),
    } satisfies JobList);
  })

  .post("/cancel", smallBody, asViewer, async (c) => {
    const call = callOf(c, "write");
    const { id, ...named } = await jsonOf(c, jobRequest);
    const { object } = await evenInOutage(call, (known) => known.pull(named));

    const job: Job = await object.jobs.cancel(id, actorOf(call.agent));
    return Response.json(job);
  })

  .post("/retry", smallBody, asPersonOrTheirToken, async (c) => {
    const call = callOf(c, "write");
    const { id, ...named } = await jsonOf(c, jobRequest);
    const { ref, object } = await call.pull(named);

    const job: Job = await object.jobs.retry(ref, id, actorOf(call.agent));
    return Response.json(job);
  });
