import type { Context, Settings } from "../../core/context.ts";
import { count, list, quote, quoteAll } from "../../core/text.ts";
import { iso } from "../../core/time.ts";
import { allowedMethods, type QueueView } from "../../merge/rules/index.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

export function checkPolicy({ policy, policyError }: Settings): Finding {
  if (policyError)
    return fail("policy", policyError, "Correct it on the default branch. Until then nothing is merged here.");

  return ok("policy", `valid, with the ready label ${quote(policy.readyLabel)}`);
}

/** Names whatever would stop every merge into the default branch. */
export function checkBranchRules(context: Context): Finding {
  const { defaultBranch, rules, policy } = context;
  const those = `those of ${quote(defaultBranch)}`;
  const stops = (cause: string, fix: string): Finding =>
    warn("branch rules", `${those} ${cause}, so the gate merges nothing there`, fix);

  if (rules.unreadable) {
    const fix = "The App needs Administration (read). Without an App, the deployment's token has to be an admin's.";
    return stops("cannot be read", fix);
  }
  if (rules.unsupported.length > 0) {
    const fix = "Merge on GitHub, or take those rules off the branch.";
    return stops(`include ${quoteAll(rules.unsupported)}, which only GitHub can evaluate`, fix);
  }

  const methods = allowedMethods(context);
  if (methods.length === 0)
    return stops("allow none of the repository's merge methods", "Allow one method in both places.");
  if (policy.mergeMethod && !methods.includes(policy.mergeMethod)) {
    const detail = `the policy's mergeMethod, ${policy.mergeMethod}, is not allowed on ${quote(defaultBranch)}`;
    return warn("branch rules", detail, `Set it to one of: ${list(methods)}.`);
  }

  return ok("branch rules", `${those} can be read`);
}

function checkQueue({ repo, base, members, paused, problem }: QueueView): Finding[] {
  const subject = `that of ${quote(base)}, with ${count(members.length, "pull request")} waiting,`;
  const findings: Finding[] = [];

  if (paused) {
    const fix = `A maintainer resumes it on the Queue page, or with \`pullwire queue resume ${repo}\`.`;
    findings.push(warn("merge queue", `${subject} was paused by ${paused.by} at ${paused.at}`, fix));
  }
  if (problem) findings.push(fail("merge queue", `${subject} is stuck: ${problem.detail}`, `${problem.cure}.`));

  return findings;
}

export function checkQueues(queues: QueueView[]): Finding[] {
  const findings = queues.flatMap(checkQueue);

  return findings.length > 0 ? findings : [ok("merge queue", "none is paused or stuck")];
}

export function checkRunsAccess(readable: boolean): Finding {
  if (readable) return ok("check runs", "the deployment's token can read them");

  const fix =
    "Fine-grained tokens cannot. Store a classic one, with the repo and read:org scopes, by `wrangler secret put GITHUB_TOKEN`.";
  return fail("check runs", "the deployment's token may not read them", fix);
}

export interface Quota {
  unit: string;
  limit: number;
  remaining: number;
  resetAt: number;
}

const LOW = 0.2;

/** Enterprise Server can run without limits, and then there are no quotas. */
export function checkBudget(quotas: Quota[]): Finding {
  const left = quotas.map(({ remaining, limit, unit }) => `${remaining} of ${limit} ${unit}`).join(" and ");
  const detail = left ? `${left} are left` : "GitHub sets no limit";

  const spent = quotas.find(({ remaining }) => remaining === 0);
  const low = spent ?? quotas.find(({ remaining, limit }) => remaining < limit * LOW);
  if (!low) return ok("API budget", detail);

  const fix = `It is renewed at ${iso(low.resetAt)}. If this recurs, look for a looping agent, or for another user of the token.`;
  return (spent ? fail : warn)("API budget", detail, fix);
}
