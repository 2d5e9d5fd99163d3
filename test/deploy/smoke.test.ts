import { afterAll, expect, onTestFinished, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { expectNothingLeft, launchSmoke, QUEUE_POLICY, runCi } from "./smoke.ts";
import { ended } from "./team.ts";

const stack = await startStack();
const agent = await stack.agent("bob", { scopes: ["read", "write", "merge"] });
afterAll(() => stack.close());

const smoke = (repo, ...args) => launchSmoke(stack, agent, ["--repo", repo, ...args]);

function withoutWebhooks() {
  onTestFinished(() => stack.faults());
  return stack.faults({ dropWebhooks: 1 });
}

test("it runs every part under the repository's own policy, and cleans up", async () => {
  const repo = await stack.createRepo({ policy: { ...QUEUE_POLICY, readyLabel: "ship it", flushOnCiFailure: false } });
  runCi(stack, repo);
  const labelled = [];
  onTestFinished(
    stack.sandbox.onEvent(({ action, payload }) => action === "labeled" && labelled.push(payload.label.name)),
  );
  const { code, stdout, stderr } = await ended(smoke(repo.name));

  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/^ok {2}hear that on the socket/m);
  expect(stdout).toContain("The main job works.\nPosting a review works.\nThe merge queue works.\n");
  expect(new Set(labelled)).toEqual(new Set(["ship it", "automatically-merged"]));
  expect(await stack.alice.rest(`GET /repos/${repo.name}/pulls/2/comments`)).toHaveLength(4);

  const pulls = await stack.alice.rest(`GET /repos/${repo.name}/pulls`, { state: "all" });
  expect(pulls.filter((pull) => pull.merged_at)).toHaveLength(2);
  await expectNothingLeft(stack, agent, repo);
});

test("it says what the queue needs, before anything is made", async () => {
  const repo = await stack.createRepo({ policy: { mergeQueue: false } });
  const narrow = await stack.agent("bob", { scopes: ["read", "write"] });
  const { code, stderr } = await ended(launchSmoke(stack, narrow, ["--repo", repo.name, "--only", "queue"]));

  expect(code).toBe(1);
  expect(stderr).toMatch(/not tested. It needs the merge scope .* `autoMerge: true` .* without `mergeQueue: false`/);
  expect(await stack.alice.rest(`GET /repos/${repo.name}/pulls`, { state: "all" })).toEqual([]);
});

test("it fails where no webhook arrives, names the step, and cleans up", async () => {
  const repo = await stack.createRepo();
  await withoutWebhooks();
  const { code, stderr } = await ended(smoke(repo.name, "--timeout", "3"));

  expect(code).toBe(1);
  expect(stderr).toMatch(/Could not fail a check, and be woken: nothing came in 3 s.*pullwire doctor/s);
  await expectNothingLeft(stack, agent, repo);
});

test("Ctrl-C cleans up too", async () => {
  const repo = await stack.createRepo();
  await withoutWebhooks();
  const run = smoke(repo.name);
  await run.printed(/ok {2}monitor/);
  run.signalGroup("SIGINT");

  expect(await ended(run)).toMatchObject({ code: 1, stderr: "pullwire: Interrupted.\n" });
  await expectNothingLeft(stack, agent, repo);
});

test("a repository that the server does not serve is refused before anything is made", async () => {
  expect(await ended(smoke("acme/nothing"))).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Repository acme/nothing was not found"),
  });
});
