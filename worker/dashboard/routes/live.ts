import type { Context } from "hono";
import { z } from "zod";
import { type Authenticated, callOf, tokenReferenceOf } from "../../auth/routes/authenticate.ts";
import { strictObject } from "../../core/input.ts";
import { Problem } from "../../core/problem.ts";
import { ownerOf } from "../../core/reference.ts";
import { quote, sameName } from "../../core/text.ts";
import { watchBoard } from "../state/live.ts";
import { queryOf } from "./query.ts";
import { visibleRepositoriesOf } from "./visible-repositories.ts";

const liveQuery = strictObject({ owner: z.string("name the owner of the repositories.").max(100) });

export async function live(c: Context<Authenticated>): Promise<Response> {
  const call = callOf(c, "read");
  const { owner } = queryOf(c, liveQuery);

  const { visible } = await visibleRepositoriesOf(call);
  const repo = visible.find(({ repo }) => sameName(ownerOf(repo.name), owner))?.repo;
  if (!repo)
    throw new Problem("not-found", `No repository of ${quote(owner)} was found. Check the name and your access.`);
  if (c.req.header("Upgrade")?.toLowerCase() !== "websocket") throw new Problem("input", "Open this as a WebSocket.");

  return watchBoard(c.env, { agent: call.agent, pass: await tokenReferenceOf(c), ownerId: repo.ownerId });
}
