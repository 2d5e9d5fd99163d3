import { afterAll, afterEach, expect, test } from "vitest";
import { codes } from "../support/judged.ts";
import { startStack } from "../support/stack.ts";
import { MINUTE, requiring } from "./queue-scene.ts";
import { StackScene, sameLine } from "./stack-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

async function native(changes, options) {
  const scene = await StackScene.create(stack, changes, options);
  await scene.makeNative();
  await stack.quiet();
  await stack.clearRequests();
  return scene;
}

async function merges() {
  const sent = (await stack.requests()).filter(({ method }) => method === "PUT");

  return sent.map(({ path }) => path.split("/pulls/")[1]);
}

test("it lands one bottom layer at a time, and GitHub does the restacking", async () => {
  const scene = await native(sameLine(3));
  await scene.queue.repo.push({ "moved.txt": "moved\n" });
  await scene.monitor();
  await scene.runCi();

  expect([await scene.text("app.txt"), await scene.wakes()]).toEqual(["layer 3\n", []]);
  expect(await merges()).toEqual(["1/merge-async", "2/merge-async", "3/merge-async"]);
  expect((await stack.requests()).filter(({ path }) => path.endsWith("/merges"))).toHaveLength(1);
});

test("GitHub's restack after someone else's merge keeps auto-merge and a hold", async () => {
  const scene = await native(sameLine(3));
  const [bottom, ...above] = scene.layers;
  await scene.monitor(above);
  await scene.queue.agent.call("pr_monitor", { action: "unmark_ready", ...above[1].ref });

  await stack.bob.rest(`PUT /repos/${bottom.repo}/pulls/1/merge-async`, { merge_method: "squash" });
  await scene.runCi();
  expect(await scene.merged()).toEqual([true, true, false]);
  expect(codes((await scene.queue.status(above[1])).blockers)).toEqual(["held"]);
});

test("an upper layer is never merged, though its base is protected, since that would land the one below", async () => {
  const scene = await native([{ "src/a.js": "a\n" }, { "docs/b.md": "b\n" }]);
  await scene.queue.addRuleset("refs/heads/layer-1", [{ type: "deletion" }]);
  const { reasons } = await scene.queue.agent.call("pr_expedite", { ...scene.layers[1].ref, autonomy: "auto" });

  expect([codes(reasons), await merges()]).toEqual([["stacked"], []]);
});

test("where GitHub retargets and does not rebase, Pullwire rebases a minute later", async () => {
  const scene = await native(sameLine(2));
  await stack.faults({ skipRestack: true });
  await scene.monitor();
  expect([await scene.merged(), (await scene.read(scene.layers[1])).head.sha]).toEqual([
    [true, false],
    scene.layers[1].headSha,
  ]);

  await stack.advance(MINUTE);
  await scene.runCi();
  expect([await scene.text("app.txt"), await scene.wakes()]).toEqual(["layer 2\n", []]);
  expect(await scene.read(scene.layers[1])).toMatchObject({ merged: true, commits: 1 });
});

test("a merge whose answer is lost is found, and not asked for again", async () => {
  const scene = await native(sameLine(2));
  await stack.faults({ loseResponses: 1 });
  await scene.queue.agent.call("pr_monitor", { action: "start", ...scene.layers[0].ref, autoMerge: true });
  await scene.queue.agent.next(/It is merged/);

  expect(await merges()).toEqual(["1/merge-async"]);
});

test("a merge that fails after GitHub has accepted it is reported with GitHub's reason", async () => {
  const scene = await native(sameLine(2));
  await stack.faults({ asyncMergeDelayMs: 500 });
  await scene.queue.agent.call("pr_monitor", { action: "start", ...scene.layers[0].ref, autoMerge: true });
  await expect.poll(merges).toHaveLength(1);
  await stack.faults({ dropWebhooks: 1 });
  await scene.queue.addRuleset("~DEFAULT_BRANCH", [requiring("lint")]);

  expect((await scene.queue.agent.next(/not merged automatically/)).text).toContain('"lint" is expected');
});

test("a base with GitHub's merge queue is handed each layer in turn", async () => {
  const parameters = {
    merge_method: "SQUASH",
    grouping_strategy: "ALLGREEN",
    check_response_timeout_minutes: 60,
    max_entries_to_build: 5,
    max_entries_to_merge: 5,
    min_entries_to_merge: 1,
    min_entries_to_merge_wait_minutes: 0,
  };
  const scene = await native(sameLine(2), { rules: [{ type: "merge_queue", parameters }] });
  await scene.monitor();

  for (const pull of scene.layers) {
    const [group, other] = await scene.queue.rest("GET", "git/matching-refs/heads/gh-readonly-queue/");
    expect([group.ref, other]).toEqual([expect.stringContaining(`pr-${pull.number}-`), undefined]);
    await pull.check("test", "success", { sha: group.object.sha });
    await scene.runCi();
  }
  expect([await scene.merged(), await scene.wakes()]).toEqual([[true, true], []]);
});

// It comes last, since the Worker remembers for an hour what the server lacks.
test("a server without stacks is asked for the field once, and plain stacks land there", async () => {
  await stack.faults({ noStacks: true });
  const scene = await StackScene.create(stack, sameLine(2));
  await stack.quiet();
  await stack.clearRequests();

  await scene.queue.agent.call("pr_status", { ...scene.layers[0].ref, headSha: "0".repeat(40) });
  expect(stack.sandbox.traffic().filter(({ path }) => path.endsWith("/graphql")).length).toBe(1);

  await scene.monitor();
  await scene.runCi();
  expect([await scene.merged(), await merges()]).toEqual([
    [true, true],
    ["1/merge", "2/merge"],
  ]);
});
