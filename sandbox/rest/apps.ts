import { Hono } from "hono";
import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { appJson, installationJson } from "../json/accounts.ts";
import { repoJson } from "../json/repos.ts";
import { authorize, barrierOf, installationOn, notForIntegrations } from "../model/access.ts";
import { installedRepos, selectRepos, setSuspended, uninstall } from "../model/installations.ts";
import { botOf, hourMs, issueToken } from "../model/tokens.ts";
import type { App, Installation } from "../state/records.ts";
import { timestamp, type World } from "../state/world.ts";
import { countedList, type Env, idParam, input, list, param, type Request } from "./request.ts";

export const apps = new Hono<Env>();
export const permissionsInput = z.record(z.string(), z.enum(["read", "write"]));

export function asApp(c: Request): { world: World; app: App } {
  const { world, caller } = c.var;
  if (!caller.app || caller.token) throw new Refusal(401, "A JSON web token could not be decoded");
  return { world, app: caller.app };
}

function onInstallation(c: Request): { world: World; app: App; installation: Installation } {
  const { world, app } = asApp(c);
  const installation = world.db.installations.need(idParam(c));
  return { world, app, installation: found(installation.appId === app.id ? installation : undefined) };
}

const installationsOf = (world: World, app: App): Installation[] =>
  world.db.installations.all().filter(({ appId }) => appId === app.id);

apps.get("/app", (c) => {
  const { world, app } = asApp(c);
  return c.json({ ...appJson(world, app), installations_count: installationsOf(world, app).length });
});

apps.get("/app/installations", (c) => {
  const { world, app } = asApp(c);
  return list(c, installationsOf(world, app), (installation) => installationJson(world, installation));
});

apps.get("/app/installations/:id", (c) => c.json(installationJson(c.var.world, onInstallation(c).installation)));

apps.delete("/app/installations/:id", (c) => {
  const { world, app, installation } = onInstallation(c);
  uninstall(world, botOf(app), installation);
  return c.body(null, 204);
});

apps.on(["PUT", "DELETE"], "/app/installations/:id/suspended", (c) => {
  const { world, app, installation } = onInstallation(c);
  setSuspended(world, botOf(app), installation, c.req.method === "PUT");
  return c.body(null, 204);
});

apps.get("/repos/:owner/:repo/installation", (c) => {
  const { world, app } = asApp(c);
  const repo = found(world.findRepo(`${param(c, "owner")}/${param(c, "repo")}`));
  return c.json(installationJson(world, found(installationOn(world, app, repo))));
});

apps.on("GET", ["/orgs/:login/installation", "/users/:login/installation"], (c) => {
  const { world, app } = asApp(c);
  const { login } = world.account(param(c, "login"));
  return c.json(installationJson(world, found(installationsOf(world, app).find(({ account }) => account === login))));
});

const tokenInput = z.object({
  repositories: z.array(z.string()).default([]),
  repository_ids: z.array(z.number()).default([]),
  permissions: permissionsInput.optional(),
});

apps.post("/app/installations/:id/access_tokens", async (c) => {
  const { world, app, installation } = onInstallation(c);
  const { repositories, repository_ids, permissions = app.permissions } = await input(c, tokenInput);
  const barrier = barrierOf(world, c.var.caller, installation.account);
  if (barrier) throw barrier;
  if (installation.suspended) throw new Refusal(403, "This installation has been suspended");
  if (Object.entries(permissions).some(([name, level]) => ![level, "write"].includes(app.permissions[name] ?? ""))) {
    throw new Refusal(422, "The permissions requested are not granted to this installation.");
  }

  const repoIds = [...repositories, ...repository_ids].map((wanted) => {
    const repo = installedRepos(world, installation).find(({ id, name }) => wanted === id || wanted === name);
    if (!repo)
      throw new Refusal(
        422,
        "There is at least one repository that does not exist or is not accessible to the parent installation.",
      );
    return repo.id;
  });

  const expiresAt = world.now() + hourMs;
  const limits = { permissions, expiresAt, repoIds: repoIds.length > 0 ? repoIds : undefined };
  const { secret } = issueToken(world, "ghs_", {
    login: botOf(app),
    appId: app.id,
    installationId: installation.id,
    ...limits,
  });
  const selection = installation.repoIds || limits.repoIds ? "selected" : "all";
  return c.json({ token: secret, expires_at: timestamp(expiresAt), permissions, repository_selection: selection }, 201);
});

apps.get("/installation/repositories", (c) => {
  const { world, caller } = c.var;
  if (!caller.installation) {
    throw new Refusal(
      403,
      "You must authenticate with an installation access token in order to list repositories for an installation.",
    );
  }

  const repos = installedRepos(world, caller.installation).filter(
    ({ id }) => caller.token?.repoIds?.includes(id) ?? true,
  );
  const repository_selection = caller.installation.repoIds ? "selected" : "all";
  return countedList(c, "repositories", repos, (repo) => repoJson(world, repo), { repository_selection });
});

apps.on(["PUT", "DELETE"], "/user/installations/:id/repositories/:repoId", (c) => {
  const { world, caller } = c.var;
  const installation = world.db.installations.need(idParam(c));
  const repo = world.db.repos.need(idParam(c, "repoId"));
  if (caller.app) throw notForIntegrations();
  authorize(world, caller, repo, "administration:write", "admin");

  const others = installedRepos(world, installation).flatMap(({ id }) => (id === repo.id ? [] : [id]));
  selectRepos(world, caller.login, installation, c.req.method === "PUT" ? [...others, repo.id] : others);
  return c.body(null, 204);
});
