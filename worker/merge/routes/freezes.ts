import { Hono } from "hono";
import { html } from "hono/html";
import { z } from "zod";
import { beginCall, type Call, evenInOutage } from "../../api/call.ts";
import type { Authenticated } from "../../api/feature.ts";
import { jsonOf, smallBody } from "../../api/http-input.ts";
import {
  asPersonOrTheirToken,
  asViewer,
  callOf,
  errorPage,
  heading,
  messagePage,
  orSignIn,
  page,
  type Unfreeze,
} from "../../auth/index.ts";
import { actorOf, permits } from "../../core/agent.ts";
import type { Freeze } from "../../core/context.ts";
import { strictObject } from "../../core/input.ts";
import { Problem } from "../../core/problem.ts";
import { ownerOf, type RepoRef } from "../../core/reference.ts";
import { quote, sameName } from "../../core/text.ts";
import { installationOf } from "../../durable/env.ts";

const target = z.string().trim().min(1).max(200);
const freezeRequest = strictObject({
  target,
  reason: z.string().trim().min(1, "say why, for those whom it stops").max(200),
});

interface Freezable {
  name: string;
  ownerId: number;
  scope: RepoRef | "owner";
}

/** Freezing a repository needs maintain permission. Freezing an owner needs it on every one of its repositories that we serve. */
async function freezable(call: Call, name: string): Promise<Freezable> {
  if (name.includes("/")) {
    const repo = await call.repo(name, "maintain");
    return { name: repo.name, ownerId: repo.ownerId, scope: repo };
  }

  const visible = await call.visible();
  const owned = visible.filter(({ repo }) => sameName(ownerOf(repo.name), name));
  const repo = owned[0]?.repo;
  if (!repo) {
    throw new Problem(
      "not-found",
      `No repository of ${quote(name)} was found. Give an owner, or a repository as owner/name.`,
    );
  }

  const maintained = new Set(owned.flatMap(({ repo, permission }) => (permits(permission, "maintain") ? repo.id : [])));
  const covered = await installationOf(call.env, repo).coverage.all();
  if (call.caller.repos || !covered.every(({ repo }) => maintained.has(repo.id))) {
    throw new Problem(
      "forbidden",
      `This needs maintain permission on every repository of ${ownerOf(repo.name)}, and a GitHub token that can write to each. Name one repository instead.`,
    );
  }

  return { name: ownerOf(repo.name), ownerId: repo.ownerId, scope: "owner" };
}

async function freezesSeenBy(call: Call): Promise<Freeze[]> {
  const visible = await call.visible();
  const byOwner = Map.groupBy(visible, ({ repo }) => repo.ownerId);
  const lists = [...byOwner].map(([ownerId, accesses]) =>
    installationOf(call.env, { ownerId }).freezes.list(accesses.map(({ repo }) => repo.id)),
  );

  return (await Promise.all(lists)).flat();
}

/** It lets merges happen, so it needs a token that could merge. */
async function unfreeze(call: Call, target: string): Promise<Unfreeze> {
  const { ownerId, scope } = await freezable(beginCall(call, "merge"), target);
  const installation = installationOf(call.env, { ownerId });

  const lifted = await installation.freezes.set(scope, undefined, call.agent.login);
  return { lifted, remaining: scope === "owner" ? undefined : await installation.freezes.of(scope) };
}

export const freezes = new Hono<Authenticated>()
  .get("/api/freezes", asViewer, async (c) => c.json({ freezes: await freezesSeenBy(callOf(c, "read")) }))

  .post("/api/freeze", smallBody, asViewer, async (c) => {
    const call = callOf(c, "write");
    const { target, reason } = await jsonOf(c, freezeRequest);
    const { name, ownerId, scope } = await evenInOutage(call, (known) => freezable(known, target));

    const freeze: Freeze = { target: name, reason, by: actorOf(call.agent), at: Date.now() };
    await installationOf(c.env, { ownerId }).freezes.set(scope, freeze);
    return c.json(freeze);
  })

  .post("/api/unfreeze", smallBody, asPersonOrTheirToken, async (c) => {
    const request = await jsonOf(c, strictObject({ target }));

    return c.json(await unfreeze(callOf(c, "write"), request.target));
  });

/** Where `pullwire unfreeze` sends its person. */
export const unfreezePage = new Hono<Authenticated>()
  .get("/unfreeze", orSignIn, async (c) => {
    const freeze = (await freezesSeenBy(callOf(c, "read"))).find(({ target }) =>
      sameName(target, c.req.query("target") ?? ""),
    );
    if (!freeze) return messagePage("Nothing to unfreeze", "There is no such freeze among your repositories.", 404);

    const title = `Unfreeze ${freeze.target}?`;
    return page(
      title,
      html`${heading(title, "Agents will be able to merge there again.")}
        <form class="card" method="post">
          <p><span class="caption">Frozen by ${freeze.by}</span>${freeze.reason}</p>
          <div class="actions"><button class="button primary">Unfreeze</button><a class="button" href="/">Cancel</a></div>
        </form>`,
    );
  })

  .post("/unfreeze", orSignIn, async (c) => {
    const { remaining } = await unfreeze(callOf(c, "write"), c.req.query("target") ?? "");

    return messagePage(
      "Unfrozen",
      remaining ? `All of ${remaining.target} is still frozen.` : "Agents can merge there again.",
    );
  })

  .onError(errorPage);
