import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { createApp } from "../../client/cli/deploy/app.ts";
import { Draft } from "../../client/cli/deploy/draft.ts";
import { appManifest, creationUrl } from "../../client/cli/deploy/manifest.ts";
import { startSandbox } from "../../sandbox/index.ts";
import { Launched } from "../support/process.ts";
import { listen } from "./runtime.ts";

const directory = await mkdtemp(join(tmpdir(), "pullwire-app-"));
const sandbox = await startSandbox({ port: 0, stateDir: join(directory, "github") });
vi.stubEnv("PULLWIRE_CONFIG", join(directory, "config.json"));

afterAll(async () => {
  await sandbox.close();
  await rm(directory, { recursive: true, force: true });
});

/** An App that the person has just created, with a draft that holds its code. `githubUrl` is where that is traded. */
async function created(name, githubUrl = sandbox.url) {
  const app = { githubUrl: sandbox.url, workerName: name, workerUrl: sandbox.url, org: "acme" };
  const body = new URLSearchParams({ manifest: JSON.stringify(appManifest(app, sandbox.url)), confirm: "yes" });
  const response = await fetch(creationUrl(app, "state"), { method: "POST", body, redirect: "manual" });

  const draft = new Draft({ accountId: "account", name });
  draft.save({ step: "created", githubUrl, code: new URL(response.headers.get("location")).searchParams.get("code") });
  return { app, draft };
}

/** A way to the sandbox on which something can happen first. If that gives a status, it is the answer. */
async function detour(first) {
  const server = createServer(async (request, response) => {
    const status = first();
    if (status) return void response.writeHead(status).end();

    const answer = await fetch(sandbox.url + request.url, { method: request.method });
    response.writeHead(answer.status, { "content-type": "application/json" }).end(await answer.text());
  });

  onTestFinished(() => server.close().closeAllConnections());
  return listen(server);
}

test("Ctrl-C while GitHub hands over the key waits until the key is on disk", async () => {
  let run: Launched;
  const { draft } = await created("interrupted", await detour(() => run.signalGroup("SIGINT")));

  const script = `
    import { createApp } from "./client/cli/deploy/app.ts";
    import { Draft } from "./client/cli/deploy/draft.ts";
    await createApp(new Draft({ accountId: "account", name: "interrupted" }), {});
    console.log("went on");`;
  run = new Launched(process.execPath, ["--input-type=module", "--eval", script]);

  expect(await run.exited).toBeNull();
  expect(run.stdout).toBe("");
  expect(draft.read().secrets.GITHUB_APP_PRIVATE_KEY).toContain("PRIVATE KEY");
});

test("an outage keeps the code, and the next run trades it", async () => {
  const statuses = [503];
  const { app, draft } = await created("outage", await detour(() => statuses.shift()));

  await expect(createApp(draft, app)).rejects.toThrow("Run this again within the hour");
  expect((await createApp(draft, app)).secrets.GITHUB_APP_PRIVATE_KEY).toContain("PRIVATE KEY");
});

test("a code that has run out is named as the cause, and does not block the next run", async () => {
  const { app, draft } = await created("late");
  sandbox.advance(61 * 60_000);

  await expect(createApp(draft, app)).rejects.toThrow(/over an hour old.*Delete the App/);
  expect(draft.read()).toBeUndefined();
});
