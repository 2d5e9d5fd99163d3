import { Hono } from "hono";
import type { Authenticated, Feature } from "../api/feature.ts";
import { asViewer, callOf } from "../auth/index.ts";
import type { Diagnosis } from "./contract.ts";
import { examineDeployment, examineRepository } from "./routes/examine.ts";
import { warn } from "./rules/finding.ts";

/** The most that one examination asks of GitHub in the deployment's name. */
const REQUESTS = 10;

const routes = new Hono<Authenticated>()
  .get("/api/doctor", asViewer, async (c) => {
    const call = callOf(c, "read");
    await call.charge(REQUESTS);

    const client = call.updateAdvice ? [warn("client", "it is older than the server", call.updateAdvice)] : [];
    return c.json({ findings: [...client, ...(await examineDeployment(call))] } satisfies Diagnosis);
  })

  .get("/api/doctor/repository", asViewer, async (c) => {
    const call = callOf(c, "read");
    const repo = await call.repo(c.req.query("repo")?.trim() ?? "");
    await call.charge(REQUESTS);

    return c.json(await examineRepository(call, repo));
  });

export const doctor: Feature = { routes: [routes] };
