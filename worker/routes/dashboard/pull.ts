import type { Context } from "hono";
import type { Scope } from "../../rules/agent.ts";
import type { Target } from "../../tools/call.ts";
import { type Authenticated, callOf } from "../authenticate.ts";
import type { PullDetail } from "./contract.ts";

function targetOf(c: Context<Authenticated>, scope: Scope): Promise<Target> {
  const { owner, name, number } = c.req.param();

  return callOf(c, scope).pull({ pr: `${owner}/${name}#${number}` });
}

export async function pull(c: Context<Authenticated>): Promise<Response> {
  const { ref, object } = await targetOf(c, "read");
  const detail: PullDetail = await object.detail.read(ref);

  return Response.json(detail);
}
