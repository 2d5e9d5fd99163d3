import type { Call } from "../../api/call.ts";
import { usesApp } from "../../core/config.ts";
import { githubAs } from "../../durable/env.ts";
import { withToken } from "../../github/client.ts";
import { readApp, readAppHookUrl } from "../../github/doctor/app.ts";
import { listAppAttempts } from "../../github/doctor/hooks.ts";
import { readUser } from "../../github/repositories.ts";
import { type Finding, ok } from "../rules/finding.ts";
import { judgeApp, judgeEvents, judgePermissions } from "../rules/grants.ts";
import { judgeAppHook, judgeAttempts } from "../rules/webhooks.ts";
import { attempt } from "./attempt.ts";

const BAD_KEY = {
  detail: "GitHub does not accept the App's id and key",
  fix: "Check GITHUB_APP_ID. Generate a key in the App's settings, and store it with `wrangler secret put GITHUB_APP_PRIVATE_KEY < key.pem`.",
};

const BAD_TOKEN = {
  detail: "GitHub does not accept the deployment's token, which has expired or was revoked",
  fix: "Store a new one with `wrangler secret put GITHUB_TOKEN`.",
};

/** What holds for every repository: the caller's standing with GitHub, and the deployment's own. */
export async function examineDeployment(call: Call): Promise<Finding[]> {
  const findings = await Promise.all([
    attempt("sign-in", () => examineSignIn(call), {
      unauthorized: { detail: "GitHub no longer accepts your sign-in", fix: `Run \`pullwire login ${call.origin}\`.` },
    }),
    usesApp(call.env)
      ? attempt("App", () => examineApp(call), { unauthorized: BAD_KEY, "not-found": BAD_KEY, unconfigured: BAD_KEY })
      : attempt("GitHub token", () => examineToken(call), { unauthorized: BAD_TOKEN }),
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
    judgeApp(app),
    judgePermissions(app),
    judgeEvents(app),
    judgeAppHook(hookUrl, `${call.origin}/webhook`, app.settingsUrl),
    ...(await attempt("deliveries", () => examineDeliveries(call))),
  ];
}

/** Only those about the caller's own repositories count. That also leaves out the ping that comes before the secrets. */
async function examineDeliveries(call: Call): Promise<Finding> {
  const [attempts, visible] = await Promise.all([listAppAttempts(call.env), call.visible()]);
  const theirs = new Set<number | undefined>(visible.map(({ repo }) => repo.id));

  return judgeAttempts(attempts.filter(({ repoId }) => theirs.has(repoId)));
}
