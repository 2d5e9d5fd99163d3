import type { Context } from "hono";
import type { Call, Target } from "../../api/call.ts";
import { type Authenticated, callOf } from "../../auth/routes/authenticate.ts";
import { Problem } from "../../core/problem.ts";
import { quote } from "../../core/text.ts";
import type { PullDetail } from "../contract.ts";

function targetOf(c: Context<Authenticated>, call: Call): Promise<Target> {
  const { owner, name, number } = c.req.param();

  return call.pull({ pr: `${owner}/${name}#${number}` });
}

export async function pull(c: Context<Authenticated>): Promise<Response> {
  const { ref, object } = await targetOf(c, callOf(c, "read"));
  const detail: PullDetail = await object.detail.read(ref);

  return Response.json(detail);
}

export async function releaseClaim(c: Context<Authenticated>): Promise<Response> {
  const { ref, object } = await targetOf(c, callOf(c, "write").onLastKnownAccess());
  const holder = `${c.req.param("login")}/${c.req.param("agent")}`;

  const released = await object.reviews.release(ref, holder, c.var.caller.agent.login);
  if (!released)
    throw new Problem("not-found", `${quote(holder)} holds no claim on it. The claim may just have ended.`);

  return c.body(null, 204);
}
