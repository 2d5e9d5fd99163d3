import { Hono } from "hono";
import { subscribe } from "../durable/account/sockets.ts";
import { Problem } from "../problem.ts";
import { cursorInput } from "../tools/monitor/pr-wait.ts";
import { type Authenticated, asAgent, callOf, passOf } from "./authenticate.ts";

export const events = new Hono<Authenticated>().get("/events", asAgent, async (c) => {
  const { env, agent } = callOf(c, "read");
  if (c.req.header("Upgrade")?.toLowerCase() !== "websocket")
    throw new Problem("input", "Open /events as a WebSocket.");

  const cursor = cursorInput.optional().safeParse(c.req.query("cursor"));
  if (!cursor.success) throw new Problem("input", "cursor must be one that an earlier message gave.");

  const { tokenHash } = await passOf(c);
  return subscribe(env, agent, { cursor: cursor.data, tokenHash });
});
