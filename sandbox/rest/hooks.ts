import { type Handler, Hono } from "hono";
import { z } from "zod";
import { found, invalid } from "../errors.ts";
import { urls } from "../json/accounts.ts";
import { apiUrl } from "../json/repos.ts";
import type { Hook, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import type { Delivery } from "../webhooks/courier.ts";
import { emitTo } from "../webhooks/emit.ts";
import { asApp } from "./apps.ts";
import { cursorPage, type Env, idParam, input, inRepo, list, type Request } from "./request.ts";
import { inOrg } from "./users.ts";

export const hooks = new Hono<Env>();

type Owner = { scope: Hook["scope"]; url: string; repo?: Repo; org?: string };

const config = z.object({ url: z.url(), secret: z.string(), content_type: z.enum(["json", "form"]) }).partial();
const hookInput = z.object({ config, events: z.array(z.string()), active: z.boolean() }).partial();

const deliveriesOf = (world: World, { id }: Hook): Delivery[] =>
  world.courier.deliveries.filter(({ hook }) => hook.id === id);

function statusOf({ statusCode }: Delivery): string {
  if (statusCode === 0) return "failed to connect to host";
  return statusCode < 300 ? "OK" : `Invalid HTTP Response: ${statusCode}`;
}

const configJson = ({ url, secret, contentType }: Hook): object => ({
  url,
  content_type: contentType,
  secret: secret && "********",
  insecure_ssl: "0",
});

function hookJson(world: World, owner: Owner, hook: Hook): object {
  const { id, active, events, createdAt } = hook;
  const url = `${owner.url}/hooks/${id}`;
  const [last] = deliveriesOf(world, hook);
  return {
    id,
    type: owner.repo ? "Repository" : "Organization",
    name: "web",
    active,
    events,
    config: configJson(hook),
    last_response: {
      code: last?.statusCode ?? null,
      status: last ? "active" : "unused",
      message: last ? statusOf(last) : null,
    },
    created_at: createdAt,
    updated_at: createdAt,
    url,
    ...urls(url, ["ping=pings", "test", "deliveries"]),
  };
}

function reconfigure(world: World, hook: Hook, given: z.infer<typeof hookInput>): Hook {
  const { url = hook.url, secret = hook.secret, content_type: contentType = hook.contentType } = given.config ?? {};
  return world.db.hooks.update(hook, {
    url,
    secret,
    contentType,
    events: given.events ?? hook.events,
    active: given.active ?? hook.active,
  });
}

function ownerOf(c: Request): Owner {
  if (c.req.param("org")) {
    const { world, org } = inOrg(c, "admin");
    return { scope: `org:${org.id}`, url: `${world.url}/orgs/${org.login}`, org: org.login };
  }

  const { world, repo } = inRepo(c, `repository_hooks:${c.req.method === "GET" ? "read" : "write"}`, "admin");
  return { scope: `repo:${repo.id}`, url: apiUrl(world, repo), repo };
}

const plainHook = (c: Request): Hook =>
  found(c.var.world.db.hooks.of(ownerOf(c).scope).find(({ id }) => id === idParam(c)));
const appHook = (c: Request): Hook => found(c.var.world.db.hooks.of(`app:${asApp(c).app.id}`)[0]);

function ping(c: Request, hook: Hook): void {
  const { world, caller } = c.var;
  const owner = ownerOf(c);
  const details = { zen: "Design for failure.", hook_id: hook.id, hook: hookJson(world, owner, hook) };
  emitTo(world, [{ hook }], "ping", { ...owner, sender: caller.login }, () => details);
}

const listDeliveries =
  (hookOf: (c: Request) => Hook): Handler<Env> =>
  (c) =>
    c.json(
      cursorPage(c, deliveriesOf(c.var.world, hookOf(c)), "cursor").map((delivery) => ({
        // Delivery ids are past 2^53 on GitHub too.
        id: JSON.rawJSON(String(2n ** 61n + BigInt(delivery.id))),
        guid: delivery.guid,
        delivered_at: delivery.at,
        redelivery: false,
        duration: delivery.seconds,
        status: statusOf(delivery),
        status_code: delivery.statusCode,
        event: delivery.name,
        action: delivery.action ?? null,
        installation_id: delivery.installationId ?? null,
        repository_id: delivery.repoId ?? null,
      })),
    );

hooks.get("/app/hook/config", (c) => c.json(configJson(appHook(c))));
hooks.patch("/app/hook/config", async (c) =>
  c.json(configJson(reconfigure(c.var.world, appHook(c), { config: await input(c, config) }))),
);
hooks.get("/app/hook/deliveries", listDeliveries(appHook));

for (const base of ["/repos/:owner/:repo/hooks", "/orgs/:org/hooks"]) {
  hooks.get(base, (c) =>
    list(c, c.var.world.db.hooks.of(ownerOf(c).scope), (hook) => hookJson(c.var.world, ownerOf(c), hook)),
  );
  hooks.get(`${base}/:id`, (c) => c.json(hookJson(c.var.world, ownerOf(c), plainHook(c))));
  hooks.get(`${base}/:id/deliveries`, listDeliveries(plainHook));

  hooks.post(base, async (c) => {
    const { world } = c.var;
    const owner = ownerOf(c);
    const given = await input(c, hookInput.extend({ config: config.required({ url: true }) }));
    if (world.db.hooks.of(owner.scope).some(({ url }) => url === given.config.url))
      throw invalid("Hook", "Hook already exists");

    const hook = world.db.hooks.add({
      scope: owner.scope,
      contentType: "form",
      events: ["push"],
      active: true,
      createdAt: world.stamp(),
    });
    ping(c, reconfigure(world, hook, given));
    return c.json(hookJson(world, owner, hook), 201);
  });

  hooks.patch(`${base}/:id`, async (c) => {
    const hook = reconfigure(c.var.world, plainHook(c), await input(c, hookInput));
    return c.json(hookJson(c.var.world, ownerOf(c), hook));
  });

  hooks.post(`${base}/:id/pings`, (c) => {
    ping(c, plainHook(c));
    return c.body(null, 204);
  });

  hooks.delete(`${base}/:id`, (c) => {
    c.var.world.db.hooks.remove(plainHook(c));
    return c.body(null, 204);
  });
}
