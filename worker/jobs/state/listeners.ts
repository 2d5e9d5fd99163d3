import { agentName } from "../../core/agent.ts";
import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { accountOf, type Env, installationOf, repositoryOf } from "../../durable/env.ts";
import type { Listening } from "../contract.ts";
import { type JobFacts, needsOf } from "../rules/needs.ts";
import type { Addressee, Need } from "../rules/records.ts";
import { isMeant, whyNotMeant, whyUntrusted } from "../rules/takers.ts";
import type { Listener } from "./runners.ts";

async function userIdOf(env: Env, repo: RepoRef, { userId, login }: Addressee): Promise<number | undefined> {
  if (userId !== undefined) return userId;

  return (await unless(["outage", "rate-limited"], repositoryOf(env, repo).collaborators.find(repo, login)))?.userId;
}

/** Those who have the first chance, and read their inbox now or have had events `since` then. */
export async function liveAgentsFor(env: Env, repo: RepoRef, need: Need, since: number): Promise<Listener[]> {
  const lists = need.first.map(async (addressee) => {
    const userId = await userIdOf(env, repo, addressee);
    const listeners = userId === undefined ? [] : await accountOf(env, { userId }).runners.liveAgents(repo, since);

    return listeners.filter(({ agent }) => isMeant([addressee], agent) && !isMeant(need.except, agent));
  });

  return (await Promise.all(lists)).flat();
}

/** Who would take the reviews that the pull request waits for. */
export async function listeningTo(env: Env, facts: JobFacts, since: number): Promise<Listening> {
  const { repo } = facts.pull;
  const needs = needsOf(facts).filter(({ kind }) => kind === "review");
  const [connected, ...live] = await Promise.all([
    installationOf(env, repo).jobs.runners([repo.id]),
    ...needs.map((need) => liveAgentsFor(env, repo, need, since)),
  ]);

  const runners = connected.filter((runner) =>
    needs.some((need) => !whyNotMeant(need, runner) && !whyUntrusted(need, runner)),
  );
  return {
    agents: [...new Set(live.flat().map(({ agent }) => agentName(agent)))],
    runners: [...new Set(runners.map(({ agent }) => agentName(agent)))],
    workflow: needs.some(({ fork }) => !fork) ? facts.policy.jobs.workflow : undefined,
  };
}
