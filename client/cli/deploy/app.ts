import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { messageOf } from "../../local/errors.ts";
import { createInBrowser } from "./callback.ts";
import type { Credentials, Draft } from "./draft.ts";
import { hasGitHubStatus, openGitHub } from "./github.ts";
import type { NewApp } from "./manifest.ts";
import { newKey } from "./plan.ts";

const conversionSchema = z.object({
  id: z.number(),
  html_url: z.string(),
  client_id: z.string(),
  client_secret: z.string(),
  webhook_secret: z.string().nullable(),
  pem: z.string(),
});

/** Takes GitHub's manifest flow from wherever the draft left it to the App's credentials. */
export async function createApp(draft: Draft, app: NewApp): Promise<Credentials> {
  const reached = draft.read();
  const { githubUrl, code } = reached?.step === "created" ? reached : await createInBrowser(draft, app);

  // GitHub gives the key once. From the question until the answer is on disk, Ctrl-C has to wait.
  return uninterrupted(async () => draft.save(await convert(draft, githubUrl, code)));
}

async function convert(draft: Draft, githubUrl: string, code: string): Promise<Credentials> {
  const { data } = await openGitHub(githubUrl)
    .request("POST /app-manifests/{code}/conversions", { code })
    .catch((cause: unknown) => {
      if (!hasGitHubStatus(cause, 404)) {
        throw new Error(
          `GitHub did not hand over the App's key (${messageOf(cause)}). Run this again within the hour.`,
        );
      }

      draft.discard();
      throw new Error(
        "The App was created, but the code for its key is spent or over an hour old. " +
          "Delete the App in GitHub's developer settings, and run this again.",
      );
    });

  const app = conversionSchema.parse(data);
  return {
    step: "secrets",
    githubUrl,
    installUrl: `${app.html_url}/installations/new`,
    secrets: {
      GITHUB_APP_ID: String(app.id),
      GITHUB_APP_PRIVATE_KEY: app.pem,
      GITHUB_CLIENT_ID: app.client_id,
      GITHUB_CLIENT_SECRET: app.client_secret,
      // GitHub may give none. That must not cost the key, and the doctor then says how to set one.
      GITHUB_WEBHOOK_SECRET: app.webhook_secret ?? newKey(),
    },
  };
}

/** Holds back a signal to end until `work` is done, and then obeys it. */
async function uninterrupted<Result>(work: () => Promise<Result>): Promise<Result> {
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
  let held: NodeJS.Signals | undefined;
  const hold = (signal: NodeJS.Signals): void => {
    held = signal;
  };

  for (const signal of signals) process.on(signal, hold);
  try {
    return await work();
  } finally {
    // A signal that came with the last answer has not been handed to its listener yet.
    await setImmediate();
    for (const signal of signals) process.off(signal, hold);
    if (held) process.kill(process.pid, held);
  }
}
