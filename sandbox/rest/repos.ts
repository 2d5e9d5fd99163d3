import { Hono } from "hono";
import { z } from "zod";
import { found, invalidField, Refusal } from "../errors.ts";
import { orgJson, userJson } from "../json/accounts.ts";
import { fullRepoJson, permissionsJson } from "../json/repos.ts";
import { atLeast, grantedRole, notForIntegrations, roleOf } from "../model/access.ts";
import { announceLostRepo, announceNewRepo } from "../model/installations.ts";
import { addReadme, createRepo, moveRepo, setCollaborator } from "../model/repos.ts";
import { type Repo, type Role, roles } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { type Env, input, inRepo, list, param, type Request } from "./request.ts";
import { inOrg } from "./users.ts";

export const repos = new Hono<Env>();

const repoName = z.string().regex(/^(?!\.\.?$)[\w.-]{1,100}$/);
const settings = z
  .object({
    name: repoName,
    description: z.string().nullable(),
    private: z.boolean(),
    visibility: z.enum(["public", "private"]),
    archived: z.boolean(),
    default_branch: z.string(),
    allow_merge_commit: z.boolean(),
    allow_squash_merge: z.boolean(),
    allow_rebase_merge: z.boolean(),
    delete_branch_on_merge: z.boolean(),
  })
  .partial();
const permissionInput = z
  .enum(["pull", "push", ...roles])
  .default("push")
  .transform((name) => (name === "pull" ? "read" : name === "push" ? "write" : name));
const collaboratorFilter = z.object({
  permission: z
    .enum(["pull", "triage", "push", "maintain", "admin"])
    .default("pull")
    .transform((name) => permissionInput.parse(name)),
  affiliation: z.enum(["outside", "direct", "all"]).default("all"),
});

function withSettings(repo: Repo, given: z.infer<typeof settings>): Partial<Repo> {
  return {
    description: given.description === undefined ? repo.description : given.description,
    private: given.visibility ? given.visibility === "private" : (given.private ?? repo.private),
    archived: given.archived ?? repo.archived,
    deleteBranchOnMerge: given.delete_branch_on_merge ?? repo.deleteBranchOnMerge,
    methods: {
      merge: given.allow_merge_commit ?? repo.methods.merge,
      squash: given.allow_squash_merge ?? repo.methods.squash,
      rebase: given.allow_rebase_merge ?? repo.methods.rebase,
    },
  };
}

/** An installation has no role, so all its `permissions` are false. */
function reply(c: Request, repo: Repo, status: 200 | 201 | 202 = 200): Response {
  const { world, caller } = c.var;
  return c.json(fullRepoJson(world, repo, caller.installation ? "none" : roleOf(world, caller.login, repo)), status);
}

const collaboratorJson = (world: World, login: string, role: Role): object => ({
  ...userJson(world, login),
  permissions: permissionsJson(role),
  role_name: role,
});

repos.on("POST", ["/orgs/:org/repos", "/user/repos"], async (c) => {
  const { world, caller } = c.var;
  if (caller.app) throw notForIntegrations();

  const owner = c.req.param("org") ? inOrg(c).org.login : caller.login;
  const given = await input(c, settings.extend({ name: repoName, auto_init: z.boolean().optional() }));
  const repo = createRepo(world, caller.login, {
    owner,
    name: given.name,
    private: given.private ?? given.visibility === "private",
  });
  world.db.repos.update(repo, withSettings(repo, given));
  if (given.auto_init) addReadme(world, caller.login, repo);
  return reply(c, repo, 201);
});

repos.get("/repos/:owner/:repo", (c) => reply(c, inRepo(c, "metadata:read").repo));

repos.patch("/repos/:owner/:repo", async (c) => {
  const { world, caller, repo } = inRepo(c, "administration:write", "admin");
  const given = await input(c, settings);
  const { name = repo.name, default_branch: defaultBranch = repo.defaultBranch } = given;
  const before = { ...repo };
  const tell = (action: string, changes?: object): void =>
    emit(world, `repository.${action}`, { repo, sender: caller.login }, () => ({ changes }));

  if (given.default_branch && !world.git(repo.id).tip(defaultBranch))
    throw invalidField("Repository", "default_branch");
  if (name !== repo.name) moveRepo(world, repo, { owner: repo.owner, name });
  world.db.repos.update(repo, { ...withSettings(repo, given), defaultBranch, updatedAt: world.stamp() });
  world.git(repo.id).setDefaultBranch(defaultBranch);

  if (name !== before.name) tell("renamed", { repository: { name: { from: before.name } } });
  if (defaultBranch !== before.defaultBranch) tell("edited", { default_branch: { from: before.defaultBranch } });
  if (repo.private !== before.private) tell(repo.private ? "privatized" : "publicized");
  if (repo.archived !== before.archived) tell(repo.archived ? "archived" : "unarchived");
  return reply(c, repo);
});

repos.delete("/repos/:owner/:repo", (c) => {
  const { world, caller, repo } = inRepo(c, "administration:write", "admin");
  emit(world, "repository.deleted", { repo, sender: caller.login });
  announceLostRepo(world, caller.login, repo);
  world.db.repos.remove(repo);
  return c.body(null, 204);
});

repos.post("/repos/:owner/:repo/transfer", async (c) => {
  const { world, caller, repo } = inRepo(c, "administration:write", "admin");
  const given = await input(c, z.object({ new_owner: z.string(), new_name: repoName.default(repo.name) }));
  const before = { ...repo };
  moveRepo(world, repo, { owner: world.account(given.new_owner).login, name: given.new_name });

  const wasOrgs = world.account(before.owner).type === "Organization";
  const from = wasOrgs ? { organization: orgJson(world, before.owner) } : { user: userJson(world, before.owner) };
  announceLostRepo(world, caller.login, before);
  announceNewRepo(world, caller.login, repo);
  emit(world, "repository.transferred", { repo, sender: caller.login }, () => ({ changes: { owner: { from } } }));
  return reply(c, repo, 202);
});

repos.post("/repos/:owner/:repo/forks", async (c) => {
  const { world, caller, repo } = inRepo(c, "contents:read");
  const given = await input(c, z.object({ organization: z.string().optional(), name: repoName.default(repo.name) }));
  const owner = world.account(given.organization ?? caller.login);
  if (owner.login !== caller.login && !owner.members[caller.login])
    throw new Refusal(403, "You cannot fork into this organization.");

  const existing = world.db.repos.all().find((each) => each.parentId === repo.id && each.owner === owner.login);
  const inherited = { private: repo.private, defaultBranch: repo.defaultBranch, parentId: repo.id };
  return reply(
    c,
    existing ?? createRepo(world, caller.login, { owner: owner.login, name: given.name, ...inherited }),
    202,
  );
});

repos.get("/repos/:owner/:repo/collaborators", (c) => {
  const { world, repo } = inRepo(c, "metadata:read", "write");
  const { permission, affiliation } = collaboratorFilter.parse(c.req.query());
  const logins = world.db.accounts
    .all()
    .filter(({ type, login }) => type === "User" && atLeast(grantedRole(world, login, repo), permission))
    .filter(({ login }) => affiliation === "all" || login === repo.owner || login in repo.collaborators)
    .filter(({ login }) => affiliation !== "outside" || !world.account(repo.owner).members[login]);
  return list(c, logins, ({ login }) => collaboratorJson(world, login, grantedRole(world, login, repo)));
});

repos.get("/repos/:owner/:repo/collaborators/:login", (c) => {
  const { world, repo } = inRepo(c, "metadata:read", "write");
  if (grantedRole(world, world.account(param(c, "login")).login, repo) === "none") throw new Refusal(404, "Not Found");
  return c.body(null, 204);
});

repos.get("/repos/:owner/:repo/collaborators/:login/permission", (c) => {
  const { world, repo } = inRepo(c, "metadata:read", "write");
  const { login } = world.account(param(c, "login"));
  const role = roleOf(world, login, repo);
  const permission = found((["admin", "write", "read", "none"] as const).find((each) => atLeast(role, each)));
  return c.json({ permission, role_name: role, user: collaboratorJson(world, login, role) });
});

repos.on(["PUT", "DELETE"], "/repos/:owner/:repo/collaborators/:login", async (c) => {
  const { world, caller, repo } = inRepo(c, "administration:write", "admin");
  const { permission } = await input(c, z.object({ permission: permissionInput }));
  const role = c.req.method === "PUT" ? permission : undefined;
  setCollaborator(world, caller.login, repo, world.account(param(c, "login")).login, role);
  return c.body(null, 204);
});
