import type { Call } from "../../api/call.ts";
import { appIdOf, usesApp } from "../../core/config.ts";
import type { Context, Settings } from "../../core/context.ts";
import { isProblem, type ProblemKind } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { githubAs, githubAsApp, installationOf, repositoryOf } from "../../durable/env.ts";
import { readBranchRules } from "../../github/branch-rules.ts";
import { withToken } from "../../github/client.ts";
import {
  canReadCheckRuns,
  findPlainHook,
  listAppAttempts,
  readApp,
  readAppHookUrl,
  readInstallation,
  readQuotas,
} from "../../github/doctor.ts";
import { readUser } from "../../github/repositories.ts";
import type { RepositoryDiagnosis } from "../contract.ts";
import { type Finding, fail, ok, warn } from "../rules/finding.ts";
import { checkGateCheck } from "../rules/gate-check.ts";
import { checkApp, checkEvents, checkInstallation, checkPermissions } from "../rules/grants.ts";
import { checkBranchRules, checkBudget, checkPolicy, checkQueues, checkRunsAccess } from "../rules/repository.ts";
import { checkAppHook, checkAttempts, checkLastWebhook, checkPlainHook } from "../rules/webhooks.ts";

type Fixes = Partial<Record<ProblemKind, { detail: string; fix: string }>>;

/** A check that throws is a finding too, and must not hide the others. */
async function runCheck(check: string, run: () => Promise<Finding | Finding[]>, fixes: Fixes = {}): Promise<Finding[]> {
  try {
    return [await run()].flat();
  } catch (error) {
    if (!isProblem(error)) throw error;

    const { detail = error.message, fix = "Fix what failed above, if anything did, and run this again." } =
      fixes[error.kind] ?? {};
    return [fail(check, detail, fix)];
  }
}

const BAD_KEY = {
  detail: "GitHub does not accept the App's id and key",
  fix: "Check GITHUB_APP_ID. Generate a key in the App's settings, and store it with `wrangler secret put GITHUB_APP_PRIVATE_KEY < key.pem`.",
};

const BAD_TOKEN = {
  detail: "GitHub does not accept the deployment's token, which has expired or was revoked",
  fix: "Store a new one with `wrangler secret put GITHUB_TOKEN`.",
};

/** What holds for every repository: the caller's sign-in, and the deployment's credentials. */
export async function examineDeployment(call: Call): Promise<Finding[]> {
  const findings = await Promise.all([
    runCheck("sign-in", () => examineSignIn(call), {
      unauthorized: { detail: "GitHub no longer accepts your sign-in", fix: `Run \`pullwire login ${call.origin}\`.` },
    }),
    usesApp(call.env)
      ? runCheck("App", () => examineApp(call), { unauthorized: BAD_KEY, "not-found": BAD_KEY, unconfigured: BAD_KEY })
      : runCheck("GitHub token", () => examineToken(call), { unauthorized: BAD_TOKEN }),
  ]);

  return findings.flat();
}

async function examineSignIn({ env, agent }: Call): Promise<Finding> {
  const { login } = await readUser(githubAs(env, agent));

  return ok("sign-in", `GitHub knows you as ${login}`);
}

async function examineToken({ env }: Call): Promise<Finding> {
  const { login } = await readUser(withToken(env, env.GITHUB_TOKEN ?? ""));

  return ok("GitHub token", `there is no App, and the Worker reads as ${login}`);
}

async function examineApp(call: Call): Promise<Finding[]> {
  const [app, hookUrl] = await Promise.all([readApp(call.env), readAppHookUrl(call.env)]);

  return [
    checkApp(app),
    checkPermissions(app),
    checkEvents(app),
    checkAppHook(hookUrl, `${call.origin}/webhook`, app.settingsUrl),
    ...(await runCheck("deliveries", () => examineDeliveries(call))),
  ];
}

/** Only those about the caller's own repositories count. That also leaves out the ping that comes before the secrets. */
async function examineDeliveries(call: Call): Promise<Finding> {
  const [attempts, visible] = await Promise.all([listAppAttempts(call.env), call.visible()]);
  const theirs = new Set<number | undefined>(visible.map(({ repo }) => repo.id));

  return checkAttempts(attempts.filter(({ repoId }) => theirs.has(repoId)));
}

export async function examineRepository(call: Call, repo: RepoRef): Promise<RepositoryDiagnosis> {
  const { env } = call;
  const settings = repositoryOf(env, repo).settings.get(repo, { fresh: true });

  const findings = await Promise.all([
    usesApp(env)
      ? runCheck("installation", async () => checkInstallation(await readInstallation(env, repo)))
      : runCheck("webhook", () => examinePlainHook(call, repo)),
    runCheck("last webhook", async () =>
      checkLastWebhook((await installationOf(env, repo).deliveries.last([repo.id]))?.at),
    ),
    runCheck("policy", async () => checkPolicy(await settings)),
    runCheck("branch rules", async () => examineDefaultBranch(call, repo, await settings)),
    runCheck("merge queue", async () => checkQueues(await repositoryOf(env, repo).queues.views(repo, "listed"))),
    runCheck("API budget", async () => checkBudget(await readQuotas(githubAsApp(env, repo)))),
  ]);

  return {
    findings: [ok("repository", `Pullwire serves ${repo.name}, and you can see it`), ...findings.flat()],
    ...(await settings.then(
      ({ policy: { readyLabel, autoMerge, mergeQueue } }) => ({ readyLabel, policy: { autoMerge, mergeQueue } }),
      () => undefined,
    )),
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
  return [checkPlainHook(hook), checkAttempts(attempts)];
}

/** An App's permissions say what it can read. A token has to try. */
async function examineDefaultBranch({ env }: Call, repo: RepoRef, settings: Settings): Promise<Finding[]> {
  const { defaultBranch, defaultSha } = settings;
  const github = githubAsApp(env, repo);
  const context = { ...settings, rules: await readBranchRules(github, repo, defaultBranch) };
  const findings = [checkBranchRules(context), ...(await examineGateCheck(env, repo, context))];
  if (usesApp(env) || !defaultSha) return findings;

  return [...findings, checkRunsAccess(await canReadCheckRuns(github, repo, defaultSha))];
}

async function examineGateCheck(env: Call["env"], repo: RepoRef, context: Context): Promise<Finding[]> {
  const [installation, refusal] = await Promise.all([
    usesApp(env) && context.policy.gateCheck ? readInstallation(env, repo) : undefined,
    repositoryOf(env, repo).gateChecks.refusal(),
  ]);

  return checkGateCheck({ context, appId: appIdOf(env), installation, refusal });
}
