import { Hono } from "hono";
import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { installationJson, membershipJson, orgJson, profileJson, teamJson, userJson } from "../json/accounts.ts";
import { fullRepoJson } from "../json/repos.ts";
import { type Caller, canSee, grantedRepos, notForIntegrations, roleOf } from "../model/access.ts";
import { slugOf } from "../model/accounts.ts";
import { installedRepos } from "../model/installations.ts";
import type { Account, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { countedList, type Env, idParam, input, list, param, type Request } from "./request.ts";

export const users = new Hono<Env>();

function asPerson(c: Request): { world: World; caller: Caller; login: string } {
  const { world, caller } = c.var;
  if (caller.installation || !caller.token) throw notForIntegrations();
  return { world, caller, login: caller.login };
}

export function inOrg(c: Request, role?: "admin"): { world: World; org: Account; sender: string } {
  const { world, caller } = c.var;
  const org = world.account(param(c, "org"));
  const isInside = org.members[caller.login] !== undefined || caller.installation?.account === org.login;
  if (!isInside) throw new Refusal(404, "Not Found");
  if (role && org.members[caller.login] !== role) throw new Refusal(403, "You must be an admin of this organization.");
  return { world, org, sender: caller.login };
}

const withRole =
  (c: Request) =>
  (repo: Repo): object =>
    fullRepoJson(c.var.world, repo, roleOf(c.var.world, c.var.caller.login, repo));

users.get("/user", (c) => {
  const { world, login } = asPerson(c);
  return c.json(profileJson(world, world.account(login)));
});

users.get("/users/:login", (c) => {
  const account = c.var.world.account(param(c, "login"));
  return c.json(profileJson(c.var.world, found(account.deleted ? undefined : account)));
});

users.get("/user/repos", (c) => {
  const { world, caller } = asPerson(c);
  const visibility = c.req.query("visibility") ?? "all";
  const repos = world.db.repos
    .all()
    .filter((repo) => visibility === "all" || repo.private === (visibility === "private"));

  return list(c, grantedRepos(world, caller, repos), withRole(c));
});

users.get("/user/installations", (c) => {
  const { world, caller } = asPerson(c);
  if (!caller.app) {
    throw new Refusal(
      403,
      "You must authenticate with an access token authorized to a GitHub App in order to list installations",
    );
  }

  const installations = world.db.installations
    .all()
    .filter(
      (each) => each.appId === caller.app?.id && grantedRepos(world, caller, installedRepos(world, each)).length > 0,
    );
  return countedList(c, "installations", installations, (each) => installationJson(world, each));
});

users.get("/user/installations/:id/repositories", (c) => {
  const { world, caller } = asPerson(c);
  const repos = grantedRepos(world, caller, installedRepos(world, world.db.installations.need(idParam(c))));
  return countedList(c, "repositories", found(repos.length > 0 ? repos : undefined), withRole(c));
});

users.get("/user/orgs", (c) => {
  const { world, login } = asPerson(c);
  return list(
    c,
    world.db.accounts.all().filter(({ members }) => members[login]),
    (org) => orgJson(world, org.login),
  );
});

users.get("/orgs/:org/repos", (c) => {
  const { world, caller } = c.var;
  const { login } = world.account(param(c, "org"));
  return list(
    c,
    world.db.repos.all().filter((repo) => repo.owner === login && canSee(world, caller, repo)),
    withRole(c),
  );
});

users.on("GET", ["/user/memberships/orgs/:org", "/orgs/:org/memberships/:login"], (c) => {
  const { world, org, sender } = inOrg(c);
  const { login } = world.account(c.req.param("login") ?? sender);
  found(org.members[login]);
  return c.json(membershipJson(world, org, login));
});

users.get("/orgs/:org/members", (c) => {
  const { world, org } = inOrg(c);
  return list(c, Object.keys(org.members), (login) => userJson(world, login));
});

users.get("/orgs/:org/members/:login", (c) => {
  const { world, org } = inOrg(c);
  found(org.members[world.account(param(c, "login")).login]);
  return c.body(null, 204);
});

users.put("/orgs/:org/memberships/:login", async (c) => {
  const { world, org, sender } = inOrg(c, "admin");
  const { role } = await input(c, z.object({ role: z.enum(["admin", "member"]).default("member") }));
  const { login } = world.account(param(c, "login"));
  const isNew = !org.members[login];
  world.db.accounts.update(org, { members: { ...org.members, [login]: role } });

  const membership = membershipJson(world, org, login);
  if (isNew) emit(world, "organization.member_added", { org: org.login, sender }, () => ({ membership }));
  return c.json(membership);
});

users.on("DELETE", ["/orgs/:org/members/:login", "/orgs/:org/memberships/:login"], (c) => {
  const { world, org, sender } = inOrg(c, "admin");
  const { login } = world.account(param(c, "login"));
  const membership = membershipJson(world, org, login);
  const { [login]: role, ...members } = org.members;
  found(role);

  world.db.accounts.update(org, { members });
  for (const repo of world.db.repos.all().filter(({ owner }) => owner === org.login)) {
    const { [login]: _, ...collaborators } = repo.collaborators;
    world.db.repos.update(repo, { collaborators });
  }
  emit(world, "organization.member_removed", { org: org.login, sender }, () => ({ membership }));
  return c.body(null, 204);
});

users.get("/orgs/:org/teams", (c) => {
  const { world, org } = inOrg(c);
  return list(c, world.db.teams.of(org.login), (team) => teamJson(world, team));
});

users.post("/orgs/:org/teams", async (c) => {
  const { world, org } = inOrg(c, "admin");
  const { name, maintainers } = await input(
    c,
    z.object({ name: z.string(), maintainers: z.array(z.string()).default([]) }),
  );
  return c.json(teamJson(world, world.db.teams.add({ org: org.login, slug: slugOf(name), members: maintainers })), 201);
});
