import { usesApp } from "../config.ts";
import { listInstallations } from "../github/auth/installations.ts";
import { withToken } from "../github/client.ts";
import { type Access, listAccess } from "../github/repositories.ts";
import { log } from "../log.ts";
import { Problem, unless } from "../problem.ts";
import { permits } from "../rules/agent.ts";
import type { User } from "./account/sessions.ts";
import { userOf } from "./agent-tokens.ts";
import { accountOf, type Env, installationOf } from "./env.ts";

/** Lets in only a member or collaborator of one of our repositories. Being able to read a public one is not enough. */
export async function admit(env: Env, githubToken: string): Promise<User> {
  const asking = Promise.all([userOf(env, githubToken), listAccess(withToken(env, githubToken))]);
  const answers = await unless(["unauthorized", "forbidden"], asking);
  if (!answers) {
    throw new Problem(
      "unauthorized",
      "GitHub does not accept this token as a user's. Renew it, or run `gh auth login`.",
    );
  }

  const [user, theirs] = answers;
  await accountOf(env, user).sessions.knock();

  const ours = new Set(usesApp(env) ? await installedAmong(env, theirs) : await writableByUs(env));
  if (theirs.some(({ repo }) => ours.has(repo.id))) return user;

  await accountOf(env, user).sessions.noteRefusal();
  log("sign-in-refused", { login: user.login });
  throw new Problem(
    "forbidden",
    `${user.login} has access to no repository that this Pullwire serves. Ask an owner for access, or to install it on one of yours.`,
  );
}

async function installedAmong(env: Env, theirs: Access[]): Promise<number[]> {
  const owners = new Set(theirs.map(({ repo }) => repo.ownerId));
  const installations = (await listInstallations(env)).filter(
    ({ ownerId, suspended }) => owners.has(ownerId) && !suspended,
  );
  const lists = await Promise.all(
    installations.map((found) => installationOf(env, found).lifecycle.repositories(found)),
  );

  return lists.flat();
}

async function writableByUs(env: Env): Promise<number[]> {
  const ours = await listAccess(withToken(env, env.GITHUB_TOKEN ?? ""));

  return ours.filter(({ permission }) => permits(permission, "push")).map(({ repo }) => repo.id);
}
