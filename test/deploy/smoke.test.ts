import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";
import { Launched } from "../support/process.ts";
import { startStack } from "../support/stack.ts";
import { ended } from "./team.ts";

const stack = await startStack();
const agent = await stack.agent("bob");
afterAll(() => stack.close());

function smoke(repo, ...args) {
  const env = { PULLWIRE_URL: stack.url, PULLWIRE_TOKEN: agent.token, GITHUB_TOKEN: stack.bob.token };
  const run = new Launched(process.execPath, [join(packageRoot, "scripts", "smoke.ts"), "--repo", repo, ...args], env);

  onTestFinished(() => run.end());
  return run;
}

function withoutWebhooks() {
  onTestFinished(() => stack.faults());
  return stack.faults({ dropWebhooks: 1 });
}

async function expectNothingLeft({ name }) {
  expect(await stack.alice.rest(`GET /repos/${name}/pulls`, { state: "all" })).toMatchObject([
    { state: "closed", merged_at: null },
  ]);
  expect(await stack.alice.rest(`GET /repos/${name}/branches`)).toMatchObject([{ name: "main" }]);
  expect(await agent.call("pr_monitor", { action: "status", pr: "all" })).toMatchObject({ monitors: [] });
}

test("it runs the main job under the repository's own policy, and cleans up", async () => {
  const repo = await stack.createRepo({ policy: { readyLabel: "ship it", flushOnCiFailure: false, autoMerge: true } });
  const labelled = [];
  onTestFinished(
    stack.sandbox.onEvent(({ action, payload }) => action === "labeled" && labelled.push(payload.label.name)),
  );
  const { code, stdout, stderr } = await ended(smoke(repo.name));

  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/^ok {2}fail a check, and be woken/m);
  expect(labelled).toEqual(["ship it"]);
  await expectNothingLeft(repo);
});

test("it fails where no webhook arrives, names the step, and cleans up", async () => {
  const repo = await stack.createRepo();
  await withoutWebhooks();
  const { code, stderr } = await ended(smoke(repo.name, "--timeout", "3"));

  expect(code).toBe(1);
  expect(stderr).toMatch(/Could not fail a check, and be woken: nothing came in 3 s.*pullwire doctor/s);
  await expectNothingLeft(repo);
});

test("Ctrl-C cleans up too", async () => {
  const repo = await stack.createRepo();
  await withoutWebhooks();
  const run = smoke(repo.name);
  await run.printed(/ok {2}monitor/);
  run.signalGroup("SIGINT");

  expect(await ended(run)).toMatchObject({ code: 1, stderr: "pullwire: Interrupted.\n" });
  await expectNothingLeft(repo);
});

test("a repository that the server does not serve is refused before anything is made", async () => {
  expect(await ended(smoke("acme/nothing"))).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Repository acme/nothing was not found"),
  });
});
