import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { gateOn } from "./gate-check-scene.ts";
import { MINUTE, oneApproval, requiring } from "./queue-scene.ts";
import { ownFiles, StackScene, sameLine } from "./stack-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

// Together they would pass GitHub's limit on writes in a minute.
afterEach(() => stack.advance(65_000));

// Writes are paced by the minute, and the tests share that budget.
beforeEach(() => stack.advance(MINUTE));

const moveMain = (scene) => scene.queue.repo.push({ "moved.txt": "moved\n" });
const isBatch = (branch) => branch.startsWith("pullwire/queue/");

test.for([
  ["squash", 3],
  ["rebase", 3],
  ["merge", 1],
])("by %s, layers that edit one line land in order, and wake nobody", async ([mergeMethod, runs]) => {
  const scene = await StackScene.create(stack, sameLine(3), { policy: { mergeMethod } });
  await moveMain(scene);
  await scene.monitor();
  await scene.runCi();

  expect(await scene.wakes()).toEqual([]);
  expect(await scene.merged()).toEqual([true, true, true]);
  expect([await scene.text("app.txt"), await scene.text("moved.txt")]).toEqual(["layer 3\n", "moved\n"]);
  expect(scene.runs).toHaveLength(runs);
  expect(await scene.queue.queueBranches()).toEqual([]);

  // Each layer added its own commit, and none of another's.
  const history = await scene.queue.rest("GET", "commits");
  expect(history.filter(({ parents }) => parents.length === 1)).toHaveLength(2 + 3);
});

test("squashed layers with files of their own share one batch, and no branch is written to", async () => {
  const scene = await StackScene.create(stack, ownFiles(3));
  await moveMain(scene);
  await scene.monitor();
  expect((await scene.queue.batches()).map(({ members }) => members)).toEqual([[1, 2, 3]]);

  await scene.runCi();
  expect([await scene.merged(), await scene.wakes()]).toEqual([[true, true, true], []]);
  expect(scene.runs.map(isBatch)).toEqual([true]);
});

test("a layer that deletes its parent's new file still deletes it after a squash, which conflicts with nothing", async () => {
  const scene = await StackScene.create(stack, [{ "draft.txt": "draft\n", "a.txt": "a\n" }, { "draft.txt": null }]);
  await scene.monitor();
  await scene.runCi();

  expect(await scene.merged()).toEqual([true, true]);
  expect(await scene.queue.paths()).not.toContain("draft.txt");
});

test("what the parent gained after the child left it is kept", async () => {
  const scene = await StackScene.create(stack, sameLine(2));
  await scene.layers[0].push({ "late.txt": "late\n" });
  await scene.passNewHeads();
  await scene.monitor();
  await scene.runCi();

  expect([await scene.text("app.txt"), await scene.text("late.txt"), await scene.wakes()]).toEqual([
    "layer 2\n",
    "late\n",
    [],
  ]);
});

test.for([false, true])(
  "what the parent took back after the child left it stays out, main moved: %s",
  async (moved) => {
    const scene = await StackScene.create(stack, [{ "draft.txt": "draft\n", "a.txt": "a\n" }, { "b.txt": "b\n" }]);
    await scene.layers[0].push({ "draft.txt": null });
    await scene.passNewHeads();
    if (moved) await moveMain(scene);
    await scene.monitor();
    await scene.runCi();

    expect(await scene.queue.paths()).not.toContain("draft.txt");
    expect([await scene.merged(), await scene.wakes()]).toEqual([[true, true], []]);
  },
);

test("a queued child does not bring back a parent that was reverted", async () => {
  const scene = await StackScene.create(stack, ownFiles(2));
  await scene.monitor();
  expect([await scene.merged(), (await scene.queue.batches()).length]).toEqual([[true, false], 1]);

  await scene.queue.repo.push({ "src/layer-1.txt": null });
  await scene.runCi();
  expect(await scene.merged()).toEqual([true, true]);
  expect((await scene.queue.paths()).filter((path) => path.startsWith("src/"))).toEqual(["src/layer-2.txt"]);
});

test("the gate's check on a child turns red when its squashed parent is reverted, and not at another push", async () => {
  const scene = await StackScene.create(stack, ownFiles(2), { policy: { gateCheck: true } });
  const [parent, child] = scene.layers;
  const gateAfter = async (change) => {
    await change;
    await stack.quiet();
    return gateOn(stack, child);
  };

  await stack.quiet();
  await gateAfter(scene.queue.rest("PUT", `pulls/${parent.number}/merge`, { merge_method: "squash" }));
  expect(await gateAfter(scene.queue.repo.push({ "other.txt": "other\n" }))).toMatchObject({ state: "success" });

  expect(await gateAfter(scene.queue.repo.push({ "src/layer-1.txt": null }))).toMatchObject({
    state: "failure",
    title: expect.stringContaining("#1 was merged as new commits"),
  });
});

test("auto-merge stays on when GitHub deletes the parent's branch and retargets the child itself", async () => {
  const scene = await StackScene.create(stack, sameLine(3));
  await stack.alice.rest(`PATCH /repos/${scene.queue.repo.name}`, { delete_branch_on_merge: true });
  await scene.monitor();
  await scene.runCi();

  expect([await scene.merged(), await scene.wakes()]).toEqual([[true, true, true], []]);
});

test("each layer needs the approval that main asks for, and one given before the restack counts", async () => {
  const scene = await StackScene.create(stack, sameLine(3), { rules: [oneApproval(false)] });
  for (const pull of scene.layers.slice(0, 2)) await pull.as(stack.bob).review("APPROVE");
  await scene.monitor();
  await scene.runCi();

  expect(await scene.merged()).toEqual([true, true, false]);
  expect(await scene.wakes()).toEqual([expect.stringMatching(/#3 was not merged automatically: it needs 1 approval/)]);
});

test.for([
  [false, [1, 2, 3], [true, true, true]],
  [true, [1], [true, false, false]],
])("where stale approvals are dismissed: %s, approved layers share the batch %j", async ([dismiss, batch, merged]) => {
  const scene = await StackScene.create(stack, ownFiles(3));
  await moveMain(scene);
  await scene.queue.addRuleset("~DEFAULT_BRANCH", [oneApproval(dismiss)]);
  for (const pull of scene.layers) await pull.as(stack.bob).review("APPROVE");
  await scene.monitor();
  expect((await scene.queue.batches()).map(({ members }) => members)).toEqual([batch]);

  await scene.runCi();
  expect([await scene.merged(), await scene.wakes()]).toEqual([merged, []]);

  const { users } = await scene.queue.rest("GET", "pulls/2/requested_reviewers");
  expect(users.map(({ login }) => login)).toEqual(dismiss ? ["bob"] : []);
});

test("a check that main requires, and that never ran on the child, is started by a push", async () => {
  const scene = await StackScene.create(stack, ownFiles(2), {
    policy: { mergeMethod: "merge" },
    rules: [requiring("lint")],
  });
  const [bottom, top] = scene.layers;
  await bottom.check("lint", "success");
  await scene.monitor();
  await scene.runCi();
  expect([await scene.merged(), scene.runs]).toEqual([[true, false], ["layer-2"]]);

  await top.check("lint", "success", { sha: (await scene.read(top)).head.sha });
  await stack.quiet();
  expect([await scene.merged(), await scene.wakes()]).toEqual([[true, true], []]);
});

test("a hold on a layer in a shared batch takes those above it out too, and they land once it is lifted", async () => {
  const scene = await StackScene.create(stack, ownFiles(3), { policy: { mergeMethod: "merge" } });
  await moveMain(scene);
  await scene.monitor();

  await scene.layers[1].addLabel("hold");
  await scene.runCi();
  expect(await scene.merged()).toEqual([true, false, false]);
  expect(await scene.queue.paths()).not.toContain("src/layer-2.txt");

  await scene.layers[1].removeLabel("hold");
  await scene.runCi();
  expect(await scene.merged()).toEqual([true, true, true]);
});

test("the layer that fails a shared batch is blamed alone", async () => {
  const scene = await StackScene.create(stack, ownFiles(3));
  await moveMain(scene);
  await scene.monitor();
  while ((await scene.queue.batches()).length > 0) await scene.queue.runCi("src/layer-2.txt", "moved.txt");

  expect(await scene.merged()).toEqual([true, false, false]);
  expect(await scene.wakes()).toEqual([expect.stringMatching(/#2 at [\s\S]*"test" failed when it was tested with/)]);
});
