import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { QueueScene, requiring } from "./queue-scene.ts";

const READY = "ready-for-human-review";

const stack = await startStack();
afterAll(() => stack.close());

const sent = async (method, part) =>
  (await stack.requests()).filter((request) => request.method === method && request.path.includes(part)).length;

test("the rules are read as each enters and as it merges, and once to confirm the whole batch", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(4);
  await stack.quiet();
  await stack.clearRequests();

  await scene.enqueue(pulls);
  await scene.runCi();

  expect(await scene.merged(pulls)).toEqual([true, true, true, true]);
  expect(await sent("GET", "/rules/branches/")).toBe(2 * pulls.length + 1);
});

test("a rule whose webhook was lost stops the landing before its first merge", async () => {
  const scene = await QueueScene.create(stack);
  const [linted] = await scene.green(1, ["test", "lint"]);
  const [other] = await scene.green(1);
  await scene.enqueue([linted, other]);

  await stack.faults({ dropWebhooks: 1 });
  await scene.addRuleset("~DEFAULT_BRANCH", [requiring("lint")]);
  await stack.settle();
  await stack.faults();

  const [batch] = await scene.batches();
  await batch.pull.check("lint", "success");
  await scene.runCi();
  expect(await scene.merged([linted, other])).toEqual([false, false]);
});

test("turning auto-merge on leaves a ready label that is earned, and removes one that is not", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(2);
  const [earned, marked] = pulls;
  const monitor = (action, pull, options) => scene.agent.call("pr_monitor", { action, ...pull.ref, ...options });

  await marked.check("test", "failure");
  for (const pull of pulls) await monitor("start", pull);
  await monitor("mark_ready", marked);
  await stack.quiet();
  expect([await earned.labels(), await marked.labels()]).toEqual([[READY], [READY]]);
  await stack.clearRequests();

  for (const pull of pulls) await monitor("start", pull, { autoMerge: true });
  await stack.quiet();
  expect([await earned.labels(), await marked.labels(), await sent("DELETE", "/labels/")]).toEqual([[READY], [], 1]);
});
