import { join } from "node:path";
import { type Sandbox, startSandbox } from "../../../sandbox/index.ts";
import { requireFreePort } from "./machine.ts";
import type { State } from "./state.ts";

export async function openSandbox(state: State, port: number): Promise<Sandbox> {
  await requireFreePort(port, "the sandbox");
  return startSandbox({ port, stateDir: join(state.directory, "github") });
}

/** The Worker's bindings as the sandbox's GitHub App or, given a token, with that and no App. */
export function sandboxBindings({ url, webhookSecret, app }: Sandbox, token?: string): Record<string, string> {
  const github = { GITHUB_URL: url, GITHUB_WEBHOOK_SECRET: webhookSecret };
  if (token) return { ...github, GITHUB_TOKEN: token };

  return {
    ...github,
    GITHUB_APP_ID: String(app.id),
    GITHUB_APP_PRIVATE_KEY: app.privateKey,
    GITHUB_CLIENT_ID: app.clientId,
    GITHUB_CLIENT_SECRET: app.clientSecret,
  };
}
