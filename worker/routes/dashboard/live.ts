import type { Context } from "hono";
import { z } from "zod";
import { watchBoard } from "../../durable/installation/live.ts";
import { Problem } from "../../problem.ts";
import { strictObject } from "../../rules/input.ts";
import { ownerOf } from "../../rules/reference.ts";
import { quote, sameName } from "../../rules/text.ts";
import { type Authenticated, callOf, passOf } from "../authenticate.ts";
import { queryOf } from "./query.ts";
import { sightOf } from "./sight.ts";

const liveQuery = strictObject({ owner: z.string("name the owner of the repositories.").max(100) });

export async function live(c: Context<Authenticated>): Promise<Response> {
  const call = callOf(c, "read");
  const { owner } = queryOf(c, liveQuery);

  const { visible } = await sightOf(call);
  const repo = visible.find(({ repo }) => sameName(ownerOf(repo.name), owner))?.repo;
  if (!repo)
    throw new Problem("not-found", `No repository of ${quote(owner)} was found. Check the name and your access.`);
  if (c.req.header("Upgrade")?.toLowerCase() !== "websocket") throw new Problem("input", "Open this as a WebSocket.");

  return watchBoard(c.env, { agent: call.agent, pass: await passOf(c), ownerId: repo.ownerId });
}
