import type { Caller, JobGrant } from "../core/agent.ts";
import { Problem } from "../core/problem.ts";
import { seal, unseal } from "../core/secrets.ts";
import { type Env, pullRequestOf, retrying } from "../durable/env.ts";
import { callerOf, type TokenReference } from "./agent-tokens.ts";

const PREFIX = "pwj_";
const PURPOSE = "job token";
const MAX_LENGTH = 1000;

interface Sealed {
  runner: TokenReference;
  job: JobGrant;
  lease: string;
}

export function isJobToken(token: string | undefined): token is string {
  return token?.startsWith(PREFIX) ?? false;
}

/** Nothing is stored for it. It works for as long as both the runner's token and the lease do. */
export async function newJobToken(env: Env, runner: TokenReference, job: JobGrant, lease: string): Promise<string> {
  return PREFIX + (await seal(env, PURPOSE, JSON.stringify({ runner, job, lease } satisfies Sealed)));
}

export async function callerOfJobToken(env: Env, token: string): Promise<Caller> {
  const ended = new Problem("unauthorized", "This job has ended, and its token with it. Stop here.");
  const opened = token.length <= MAX_LENGTH && (await unseal(env, PURPOSE, token.slice(PREFIX.length)));
  if (!opened) throw ended;

  const { runner, job, lease }: Sealed = JSON.parse(opened);
  const [caller, isHeld] = await Promise.all([
    callerOf(env, runner),
    retrying(() => pullRequestOf(env, job.pull).jobs.holds(lease)),
  ]);
  if (!caller || !isHeld) throw ended;

  const scopes = caller.scopes.filter((scope) => scope !== "merge");
  return { agent: caller.agent, scopes, repos: [job.pull.repo.name], job };
}
