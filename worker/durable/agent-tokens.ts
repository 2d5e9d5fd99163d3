import { withToken } from "../github/client.ts";
import { readUser } from "../github/repositories.ts";
import type { Agent, Caller, Scope } from "../rules/agent.ts";
import { randomId, seal, sha256, unseal } from "../secrets.ts";
import { accountOf, type Env, retrying } from "./env.ts";

const PREFIX = "pw_";
const PURPOSE = "agent token";
const MAX_LENGTH = 200;

export interface Grant {
  githubToken: string;
  name: string;
  scopes: Scope[];
  repos?: string[];
  /** A token that this agent already has, to keep. */
  token?: string;
}

/** A token seals its user's id, which leads to the right account and lets a forgery be refused without waking one. */
async function userIdOf(env: Env, token: string): Promise<number | undefined> {
  if (!token.startsWith(PREFIX) || token.length > MAX_LENGTH) return undefined;

  const opened = await unseal(env, PURPOSE, token.slice(PREFIX.length));
  return opened === undefined ? undefined : Number.parseInt(opened, 10);
}

export async function issueToken(env: Env, grant: Grant): Promise<{ token: string; agent: Agent }> {
  const { githubToken, name, scopes, repos } = grant;
  const user = await readUser(withToken(env, githubToken));
  const agent = { userId: user.id, login: user.login, name };

  const kept = grant.token && (await userIdOf(env, grant.token)) === user.id ? grant.token : undefined;
  const token = kept ?? PREFIX + (await seal(env, PURPOSE, `${user.id}:${randomId()}`));
  await accountOf(env, agent).agents.put({ agent, scopes, repos }, await sha256(token), githubToken);

  return { token, agent };
}

export async function callerOf(env: Env, token: string): Promise<Caller | undefined> {
  const [userId, hash] = await Promise.all([userIdOf(env, token), sha256(token)]);

  return userId === undefined ? undefined : retrying(() => accountOf(env, { userId }).agents.authenticate(hash));
}
