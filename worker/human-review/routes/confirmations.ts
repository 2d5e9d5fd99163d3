import { type Context, Hono } from "hono";
import { z } from "zod";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import { asPerson, requestContextOf } from "../../auth/index.ts";
import { agentName } from "../../core/agent.ts";
import { Problem } from "../../core/problem.ts";
import { accountOf } from "../../durable/env.ts";
import type { ConfirmationState } from "../contract.ts";
import { ANSWERS, type Confirmation } from "../rules/confirmation.ts";
import { checkedRepo, checkedRepoEvenInOutage, ownedByPerson } from "../tools/access.ts";
import { type Action, press, withdrawIfOutdated } from "../tools/confirm.ts";

type Request = Context<Authenticated>;

async function find(c: Request, checkRepo = checkedRepo): Promise<Confirmation> {
  const found = await accountOf(c.env, c.var.caller.agent).confirmations.get(c.req.param("id") ?? "");

  return ownedByPerson(c, found, checkRepo);
}

async function stateOf(c: Request, checkRepo = checkedRepo): Promise<ConfirmationState> {
  const { id, agent, digest, pull, pressedAt, answer } = await find(c, checkRepo);
  const contents = await accountOf(c.env, agent).confirmations.contents(id);
  if (!contents) throw new Problem("not-found", "This link has expired. Ask your agent for a new one.");

  const unanswered = pressedAt === undefined ? "pending" : "performing";
  const state = answer ? "answered" : unanswered;
  return { agent: agentName(agent), digest, headSha: pull?.headSha, shown: contents.shown, state, answer };
}

export function confirmations(actions: Action[]): Hono<Authenticated> {
  return new Hono<Authenticated>()
    .basePath("/api/confirmations")
    .use(asPerson, smallBody)
    .get("/:id", async (c) => {
      // So that the page does not offer a confirmation that could only fail.
      await withdrawIfOutdated(c.env, await find(c));

      return c.json(await stateOf(c));
    })
    .post("/:id/confirm", async (c) => {
      const { digest } = await jsonOf(c, z.object({ digest: z.string() }));
      const confirmation = await find(c);
      if (digest !== confirmation.digest)
        throw new Problem("refused", "That is not what this link confirms. Reload the page.");

      // The action runs to its end even if the person closes the tab.
      const pressed = press(requestContextOf(c), confirmation, actions);
      c.executionCtx.waitUntil(Promise.allSettled([pressed]));
      await pressed;

      return c.json(await stateOf(c));
    })
    .post("/:id/decline", async (c) => {
      const { id, agent } = await find(c, checkedRepoEvenInOutage);
      await accountOf(c.env, agent).confirmations.withdraw(id, ANSWERS.declined);

      return c.json(await stateOf(c, checkedRepoEvenInOutage));
    });
}
