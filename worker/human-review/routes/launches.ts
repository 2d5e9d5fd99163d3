import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, limitBody } from "../../api/http-input.ts";
import { asPerson, callOf } from "../../auth/index.ts";
import { agentName } from "../../core/agent.ts";
import { Problem } from "../../core/problem.ts";
import { pullName } from "../../core/reference.ts";
import { accountOf, pullRequestOf } from "../../durable/env.ts";
import type { ReviewState, SavedDraft } from "../contract.ts";
import { ANSWERS } from "../rules/confirmation.ts";
import { draftEdit } from "../rules/draft.ts";
import { finishSchema, type Launch } from "../rules/launch.ts";
import type { Saved } from "../state/launches.ts";
import { ownedByPerson } from "../tools/access.ts";
import { finish, followHead } from "../tools/launch.ts";
import { repositorySource } from "../tools/sources.ts";

type Request = Context<Authenticated>;

const edits = z.object({ headSha: z.string().optional(), edits: z.array(draftEdit).max(6000) });

const limit = limitBody(8 * 1024 * 1024, "These notes are over 8 MB. Shorten them.");

async function find(c: Request): Promise<Saved> {
  const saved = await accountOf(c.env, c.var.caller.agent).launches.get(c.req.param("id") ?? "");

  return { launch: await ownedByPerson(c, saved?.launch), draft: saved?.draft ?? [] };
}

async function stateOf(c: Request): Promise<ReviewState> {
  const { launch, draft } = await find(c);
  const { title, agent, revision, ending } = launch;
  const [pull, polished] = await Promise.all([pullOf(c, launch), polishedOf(c, launch)]);

  return { title, agent: agentName(agent), revision, draft, ending, pull, polished };
}

async function pullOf({ env }: Request, { agent, repo, pull }: Launch): Promise<ReviewState["pull"]> {
  if (!repo || !pull) return undefined;

  const ref = { repo, number: pull.number };
  const { headSha, authorId, threads } = await pullRequestOf(env, ref).human.outline(ref, { threads: true });
  const facts = { moved: headSha !== pull.headSha, isOwn: authorId === agent.userId, threads };
  return { name: pullName(ref), url: pull.url, headSha: pull.headSha, ...facts };
}

async function polishedOf({ env }: Request, { agent, ending }: Launch): Promise<ReviewState["polished"]> {
  if (ending?.how !== "polish" || !ending.confirmationId) return undefined;

  const { confirmationId } = ending;
  return { confirmationId, answer: (await accountOf(env, agent).confirmations.get(confirmationId))?.answer };
}

export const launches = new Hono<Authenticated>()
  .basePath("/api/launches")
  .use(asPerson, limit)
  .get("/:id", async (c) => c.json(await stateOf(c)))
  .get("/:id/content", async (c) => {
    const { id, agent } = (await find(c)).launch;
    const content = await accountOf(c.env, agent).launches.content(id);

    return c.body(content ?? "null", 200, { "Content-Type": "application/json" });
  })
  .get("/:id/file", async (c) => {
    const { repo, pull } = (await find(c)).launch;
    if (!repo || !pull) throw new Problem("input", "Only a pull request's files can be read beyond the diff.");

    const { files } = await repositorySource(callOf(c, "read"), repo, [c.req.query("path") ?? ""], pull.headSha);
    return c.json(files[0]);
  })
  .post("/:id/draft", async (c) => {
    const given = await jsonOf(c, edits);
    const { id, agent } = (await find(c)).launch;
    const { launch, draft } = await accountOf(c.env, agent).launches.edit(id, given.headSha, given.edits);

    return c.json<SavedDraft>({ revision: launch.revision, draft });
  })
  .post("/:id/finish", async (c) => {
    const { revision, ...ending } = await jsonOf(c, finishSchema);
    const { launch } = await find(c);

    const finished = finish(callOf(c, ending.how === "posted" ? "write" : "read"), launch, revision, ending);
    c.executionCtx.waitUntil(Promise.allSettled([finished]));
    await finished;

    return c.json(await stateOf(c));
  })
  .post("/:id/resume", async (c) => {
    const { launch } = await find(c);
    const account = accountOf(c.env, launch.agent);
    const polished = await polishedOf(c, launch);

    if (polished) await account.confirmations.withdraw(polished.confirmationId, ANSWERS.declined);
    await account.launches.resume(launch.id, { answered: false });
    return c.json(await stateOf(c));
  })
  .post("/:id/follow-head", async (c) => {
    await followHead(callOf(c, "read"), (await find(c)).launch);

    return c.json(await stateOf(c));
  });
