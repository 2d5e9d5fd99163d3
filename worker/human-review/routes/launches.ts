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
import { draftEdit } from "../rules/draft.ts";
import { finishSchema, hasMoved, type Launch } from "../rules/launch.ts";
import { VERDICTS } from "../rules/own-review.ts";
import { endedNotice } from "../rules/posting.ts";
import type { Saved } from "../state/launches.ts";
import { ownedByPerson } from "../tools/access.ts";
import { finish, preview } from "../tools/finish.ts";
import { followHead } from "../tools/follow-head.ts";
import { repositorySource } from "../tools/sources.ts";

type Request = Context<Authenticated>;

const edits = z.object({ headSha: z.hex().max(64).optional(), edits: z.array(draftEdit).max(6000) });

const limit = limitBody(8 * 1024 * 1024, "These notes are over 8 MB. Shorten them.");

async function find(c: Request): Promise<Saved> {
  const saved = await accountOf(c.env, c.var.caller.agent).launches.get(c.req.param("id") ?? "");

  return { launch: await ownedByPerson(c, saved?.launch), draft: saved?.draft ?? [] };
}

async function stateOf(c: Request): Promise<ReviewState> {
  const { launch, draft } = await find(c);
  const { title, agent, contentDigest, revision, ending } = launch;
  const [pull, polished] = await Promise.all([pullOf(c, launch), polishedOf(c, launch)]);

  return { title, agent: agentName(agent), contentDigest, revision, draft, ending, pull, polished };
}

async function pullOf({ env }: Request, launch: Launch): Promise<ReviewState["pull"]> {
  const { agent, repo, pull, baseRef, linesRefused } = launch;
  if (!repo || !pull) return undefined;

  const ref = { repo, number: pull.number };
  const now = await pullRequestOf(env, ref).human.outline(ref, { threads: true });
  const moved = hasMoved(now, pull.headSha, baseRef);
  const facts = { moved, isOwn: now.author.id === agent.userId, notice: endedNotice(now.state), threads: now.threads };
  return { name: pullName(ref), url: pull.url, headSha: pull.headSha, linesRefused, ...facts };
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
    const { launch, draft } = await accountOf(c.env, agent).launches.edit(id, given);

    return c.json<SavedDraft>({ revision: launch.revision, draft });
  })
  .post("/:id/preview", async (c) => {
    const { verdict } = await jsonOf(c, z.object({ verdict: z.enum(VERDICTS) }));

    return c.json(await preview(callOf(c, "read"), await find(c), verdict));
  })
  .post("/:id/finish", async (c) => {
    const way = await jsonOf(c, finishSchema);
    const { launch } = await find(c);

    const finished = finish(callOf(c, way.how === "posted" ? "write" : "read"), launch, way);
    c.executionCtx.waitUntil(Promise.allSettled([finished]));
    await finished;

    return c.json(await stateOf(c));
  })
  .post("/:id/resume", async (c) => {
    const { id, agent } = (await find(c)).launch;
    await accountOf(c.env, agent).launches.resume(id, "person");

    return c.json(await stateOf(c));
  })
  .post("/:id/follow-head", async (c) => {
    await followHead(callOf(c, "read"), (await find(c)).launch);

    return c.json(await stateOf(c));
  });
