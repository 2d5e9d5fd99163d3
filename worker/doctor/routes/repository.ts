import type { Call } from "../../api/call.ts";
import { usesApp } from "../../core/config.ts";
import type { Settings } from "../../core/context.ts";
import type { RepoRef } from "../../core/reference.ts";
import { githubAsApp, installationOf, repositoryOf } from "../../durable/env.ts";
import { readBranchRules } from "../../github/branch-rules.ts";
import { readInstallation } from "../../github/doctor/app.ts";
import { canReadCheckRuns } from "../../github/doctor/checks.ts";
import { findPlainHook } from "../../github/doctor/hooks.ts";
import { readQuotas } from "../../github/doctor/quotas.ts";
import type { RepositoryDiagnosis } from "../contract.ts";
import { judgeBudget } from "../rules/budget.ts";
import { type Finding, ok, warn } from "../rules/finding.ts";
import { judgeInstallation } from "../rules/grants.ts";
import { judgeBranchRules, judgeCheckAccess, judgePolicy } from "../rules/repository.ts";
import { judgeAttempts, judgeLastWebhook, judgePlainHook } from "../rules/webhooks.ts";
import { attempt } from "./attempt.ts";

export async function examineRepository(call: Call, repo: RepoRef): Promise<RepositoryDiagnosis> {
  const { env } = call;
  const settings = repositoryOf(env, repo).settings.get(repo, { fresh: true });

  const findings = await Promise.all([
    usesApp(env)
      ? attempt("installation", async () => judgeInstallation(await readInstallation(env, repo)))
      : attempt("webhook", () => examinePlainHook(call, repo)),
    attempt("last webhook", async () =>
      judgeLastWebhook((await installationOf(env, repo).deliveries.last([repo.id]))?.at),
    ),
    attempt("policy", async () => judgePolicy(await settings)),
    attempt("branch rules", async () => examineDefaultBranch(call, repo, await settings)),
    attempt("API budget", async () => judgeBudget(await readQuotas(githubAsApp(env, repo)))),
  ]);

  return {
    findings: [ok("repository", `Pullwire serves ${repo.name}, and you can see it`), ...findings.flat()],
    readyLabel: await settings.then(
      ({ policy }) => policy.readyLabel,
      () => undefined,
    ),
  };
}

async function examinePlainHook({ env, origin }: Call, repo: RepoRef): Promise<Finding | Finding[]> {
  const url = `${origin}/webhook`;
  const hook = await findPlainHook(env, githubAsApp(env, repo), repo, url);
  if (!hook) {
    const detail = `the deployment's token sees none that sends to ${url} (only an admin's token would)`;
    return warn(
      "webhook",
      detail,
      "If there is none, add one to the repository or its organisation, as docs/deploying.md says.",
    );
  }

  // An organisation's webhook also carries repositories that the caller may not see.
  const attempts = hook.attempts.filter(({ repoId = repo.id }) => repoId === repo.id);
  return [judgePlainHook(hook), judgeAttempts(attempts)];
}

/** An App's permissions say what it can read. A token has to try. */
async function examineDefaultBranch({ env }: Call, repo: RepoRef, settings: Settings): Promise<Finding[]> {
  const { defaultBranch, defaultSha } = settings;
  const github = githubAsApp(env, repo);
  const rules = judgeBranchRules({ ...settings, rules: await readBranchRules(github, repo, defaultBranch) });
  if (usesApp(env) || !defaultSha) return [rules];

  return [rules, judgeCheckAccess(await canReadCheckRuns(github, repo, defaultSha))];
}
