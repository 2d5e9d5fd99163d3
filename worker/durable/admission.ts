import { findUnreadable, hasOwnPermissions } from "../github/auth/token-reach.ts";
import { withToken } from "../github/client.ts";
import { listAccess } from "../github/repositories.ts";
import { log } from "../log.ts";
import { Problem, unless } from "../problem.ts";
import type { User } from "./account/sessions.ts";
import { userOf } from "./agent-tokens.ts";
import { accountOf, type Env } from "./env.ts";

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
  if (await accountOf(env, user).door.opensTo(theirs.map(({ repo }) => repo))) return user;

  log("sign-in-refused", { login: user.login });
  throw new Problem(
    "forbidden",
    `${user.login} has access to no repository that this Pullwire serves. Ask an owner for access, or to install it on one of yours.`,
  );
}

/** Reads are shared, so a token that sees a repository but not its contents would gain them through us. */
export async function admitPresented(env: Env, githubToken: string): Promise<User> {
  const user = await admit(env, githubToken);
  const unreadable = hasOwnPermissions(githubToken) && (await findUnreadable(withToken(env, githubToken)));
  if (!unreadable) return user;

  log("sign-in-refused", { login: user.login, repo: unreadable });
  throw new Problem(
    "forbidden",
    `This GitHub token may not read ${unreadable}. Give it at least read access to Contents and Pull requests.`,
  );
}
