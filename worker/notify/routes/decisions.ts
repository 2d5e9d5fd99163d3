import { type Context, Hono } from "hono";
import { z } from "zod";
import { beginCall } from "../../api/call.ts";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import { pullInput } from "../../api/tool.ts";
import { asPerson, callOf, requestContextOf, weakerThan } from "../../auth/index.ts";
import { type Agent, isPerson } from "../../core/agent.ts";
import { strictObject } from "../../core/input.ts";
import { Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { quote } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";

const onPull = strictObject(pullInput);

const ruling = strictObject({
  ...pullInput,
  findingId: z.string().trim().min(1).max(80),
  outcome: z.enum(["overruled", "accepted"]),
  reason: z.string().trim().min(1, "say why, for the reviewer and for whoever reads this later.").max(500),
});

const handOver = strictObject({
  ...pullInput,
  work: z.enum(["review", "fix"]),
  to: z.string().trim().min(1).max(200),
});

/** A fix is pushed in its agent's name, so a person can hand it only to an agent of their own. */
async function ownAgent(c: Context<Authenticated>, name: string, repo: RepoRef): Promise<Agent> {
  const person = c.var.caller.agent;
  const account = accountOf(c.env, person);

  const caller = await account.agents.get(name.toLowerCase().replace(`${person.login.toLowerCase()}/`, ""));
  if (!caller || isPerson(caller.agent)) {
    throw new Problem("input", `You have no agent ${quote(name)}. A fix can be handed only to an agent of your own.`);
  }
  if (!(await account.delegation.covers(person.name, caller.agent.name))) throw weakerThan(name, "give it work");

  await beginCall({ ...requestContextOf(c), caller }, "write").repo(repo.name);
  await account.monitors.beforeStart(caller.agent.name, repo);
  return caller.agent;
}

/** These override agents, so no agent's token can take them. */
export const decisions = new Hono<Authenticated>()
  .basePath("/api/decisions")
  .use(asPerson, smallBody)
  .post("/finding", async (c) => {
    const { repo, pr, ...decided } = await jsonOf(c, ruling);
    const { ref, object } = await callOf(c, "write").pull({ repo, pr });

    await object.decisions.decideFinding(ref, c.var.caller.agent, decided);
    return c.body(null, 204);
  })

  .post("/another-round", async (c) => {
    const { ref, object } = await callOf(c, "write").pull(await jsonOf(c, onPull));

    await object.decisions.allowRound(ref, c.var.caller.agent);
    return c.body(null, 204);
  })

  .post("/ask-again", async (c) => {
    const { ref, object } = await callOf(c, "write").pull(await jsonOf(c, onPull));

    await object.decisions.askAgain(ref, c.var.caller.agent);
    return c.body(null, 204);
  })

  .post("/hand-over", async (c) => {
    const { work, to, ...pull } = await jsonOf(c, handOver);
    const { ref, object } = await callOf(c, "write").pull(pull);
    const person = c.var.caller.agent;

    if (work === "review") await object.decisions.handReviewOver(ref, person, to);
    else await object.decisions.handFixOver(ref, person, await ownAgent(c, to, ref.repo));
    return c.body(null, 204);
  });
