import { type Agent, agentName, sameAgent } from "../../core/agent.ts";
import { list, sameName } from "../../core/text.ts";
import { reviewerName } from "../../review/rules/index.ts";
import type { RunnerOptions } from "../contract.ts";
import { type Addressee, type JobRecords, type ListedJob, type Need, runningTry } from "./records.ts";

export const NO_SUCH_JOB = "There is no such job. It may have become needless.";

/** An agent that asks for jobs, and what it is willing to take. */
export interface Runner extends Omit<RunnerOptions, "repo"> {
  agent: Agent;
}

/** A login can pass to another user, so the id decides where it is known. */
export function isMeant(addressees: Addressee[], agent: Agent): boolean {
  return addressees.some(
    ({ login, name, userId }) =>
      (userId === undefined ? sameName(login, agent.login) : userId === agent.userId) &&
      sameName(name ?? agent.name, agent.name),
  );
}

export function isOnOffer({ state, notBefore }: ListedJob): boolean {
  return state === "waiting" && notBefore === undefined;
}

/** Why the job is none of this runner's business. */
export function whyNotMeant(
  job: Pick<Need, "kind" | "for" | "except">,
  { agent, kinds, adopt }: Runner,
): string | undefined {
  if (kinds && !kinds.includes(job.kind)) return `This runner takes no ${job.kind} jobs.`;
  if (isMeant(job.except, agent)) return `${agentName(agent)} wrote the change, or has reviewed it already.`;
  if (job.for.length === 0 || isMeant(job.for, agent) || (adopt && job.kind === "fix")) return undefined;

  const mismatch = `It is for ${list(job.for.map(reviewerName))}, and this runner is ${agentName(agent)}.`;
  return job.kind === "fix" ? `${mismatch} Only a runner that adopts fixes takes another login's.` : mismatch;
}

/** Why the runner would act on a stranger's code or words without having asked to. */
export function whyUntrusted(
  { fork, outsider }: Pick<ListedJob, "fork" | "outsider">,
  { forks, outsiders }: Runner,
): string | undefined {
  if (fork && !forks) return "It comes from a fork, and this runner takes none.";
  if (outsider && !outsiders) return `${outsider} cannot push, and this runner takes no work from outsiders.`;

  return undefined;
}

function whyNotOnOffer(job: ListedJob): string | undefined {
  if (isOnOffer(job)) return undefined;
  if (job.state === "live") return "A live agent has the first chance.";
  if (job.state === "waiting") return "Its last try has just failed, and it is offered again in a moment.";

  const holder = runningTry(job)?.agent;
  return holder ? `${agentName(holder)} has it.` : `It is ${job.state}. ${job.detail ?? ""}`.trim();
}

export function whyRefused(job: ListedJob, runner: Runner): string | undefined {
  return whyNotOnOffer(job) ?? whyNotMeant(job, runner) ?? whyUntrusted(job, runner);
}

export function holdsJob({ jobs }: JobRecords, kind: ListedJob["kind"], agent: Agent): boolean {
  return jobs.some((job) => job.kind === kind && sameAgent(runningTry(job)?.agent, agent));
}
