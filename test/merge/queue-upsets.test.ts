import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { MINUTE, QueueScene, requiring } from "./queue-scene.ts";

const stack = await startStack();
const { alice, sandbox } = stack;
afterAll(() => stack.close());

// Together they would pass GitHub's limit on writes in a minute.
afterEach(async () => {
  await stack.faults();
  await stack.advance(MINUTE + 5000);
});

async function queued(options) {
  const scene = await QueueScene.create(stack, options);
  const pulls = await scene.green(1);

  await scene.enqueue(pulls);
  return { scene, pulls };
}

async function pass(minutes) {
  await stack.advance(minutes * MINUTE);
  await stack.quiet();
}

test("a policy that turns auto-merge off takes its members out", async () => {
  const { scene, pulls } = await queued();

  await scene.repo.push({ ".github/pullwire.yml": "autoMerge: false\nciGraceSeconds: 0\n" });
  await stack.quiet();
  await scene.runCi();

  expect([await scene.merged(pulls), await scene.told()]).toEqual([[false], [expect.stringContaining("autoMerge")]]);
});

test("a hold that overtakes the queue's update of the branch outlasts it", async () => {
  const scene = await QueueScene.create(stack);
  const [pull] = await scene.green(1);
  await scene.addRuleset("~DEFAULT_BRANCH", [requiring("test", true)]);
  await scene.agent.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.quiet();

  await scene.agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
  await stack.faults({ latencyMs: 1000 });
  const isAskedFor = () => sandbox.traffic().some(({ path }) => path.endsWith(`${pull.number}/update-branch`));
  await expect.poll(isAskedFor, { interval: 1, timeout: 15_000 }).toBe(true);

  // The request is still on its way, so the hold is for the old head.
  await stack.faults();
  await scene.agent.call("pr_monitor", { action: "unmark_ready", ...pull.ref });
  await scene.status(pull);
  await pass(1);

  const updated = await alice.pull(pull.number, scene.repo.name);
  await updated.check("test", "success");
  await pass(1);
  expect([updated.headSha === pull.headSha, await scene.merged([pull])]).toEqual([false, [false]]);
});

test("a batch whose run someone cut short blames nobody: it is made anew once, and then the cause is named", async () => {
  const { scene, pulls } = await queued();

  for (const change of [(batch) => batch.push({ "format.txt": "1\n" }), (batch) => batch.close()]) {
    const [{ pull: batch }] = await scene.batches();
    const sha = batch.headSha;

    await change(batch);
    await batch.check("test", "cancelled", { sha });
    await stack.quiet();
  }

  expect(await scene.told()).toEqual([expect.stringMatching(/stuck: .*closed or pushed to/)]);
  await scene.agent.call("pr_monitor", { action: "stop", ...pulls[0].ref });
  await stack.quiet();
  expect(await scene.queueBranches()).toEqual([]);
});

test("a batch that someone merges lands its members once, and leaves nothing", async () => {
  const { scene, pulls } = await queued();

  await (await scene.batches())[0].pull.merge();
  await stack.quiet();
  await scene.runCi();

  expect([await scene.merged(pulls), await scene.queueBranches()]).toEqual([[true], []]);
});

function transfer(name) {
  sandbox.addOrg("elsewhere", "alice");
  sandbox.install("elsewhere");

  return alice.rest(`POST /repos/${name}/transfer`, { new_owner: "elsewhere" });
}

test.for([
  ["renamed", (name) => alice.rest(`PATCH /repos/${name}`, { name: "renamed" })],
  ["transferred", transfer],
])("the queue goes on when the repository is %s", async ([, move]) => {
  const { scene, pulls } = await queued();

  await move(scene.repo.name);
  scene.repo.name = (await alice.rest(`GET /repos/${scene.repo.name}`)).full_name;
  await pass(1);
  const [{ pull: batch }] = await scene.batches();
  await sandbox.playRun({ repo: batch.repo, sha: batch.headSha, workflow: "CI" }, { test: "success" });
  await stack.quiet();

  expect([await scene.merged(pulls), await scene.queueBranches()]).toEqual([[true], []]);
});

test("a base that is deleted ends its queue, and leaves nothing", async () => {
  const scene = await QueueScene.create(stack);
  const release = alice.branch("release", scene.repo.name);
  await release.createFrom("main", { "release.txt": "1\n" }, "Begin a release");
  const pull = await scene.repo.openPull({ base: "release" });
  await pull.check("test", "success");
  await release.push({ "release.txt": "2\n" });
  await scene.enqueue([pull]);
  expect(await scene.batches()).toHaveLength(1);

  await scene.rest("DELETE", "git/refs/heads/release");
  await pass(1);
  expect([(await scene.status(pull)).queue, await scene.queueBranches()]).toEqual([undefined, []]);
});

test("a test of the base that never ends is given up after a day, when nobody waits for it", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(2);
  await scene.enqueue(pulls);

  // The first fails alone and is ejected. When the second does too, the base is tested.
  const isOfBase = ({ members }) => members.length === 0;
  while (!(await scene.batches()).some(isOfBase)) await scene.runCi("README.md");
  await (await scene.batches()).find(isOfBase).pull.check("test", "in_progress");
  await scene.agent.call("pr_monitor", { action: "stop", ...pulls[1].ref });

  for (const minutes of [31, 25 * 60]) await pass(minutes);
  expect(await scene.queueBranches()).toEqual([]);
});

test("a fork's head is tested and lands like any other", async () => {
  const scene = await QueueScene.create(stack);
  const fork = await stack.bob.rest(`POST /repos/${scene.repo.name}/forks`);
  await stack.bob.branch("idea", fork.full_name).createFrom("main", { "idea.ts": "1\n" }, "Add an idea");
  const { number } = await stack.bob.rest(`POST /repos/${scene.repo.name}/pulls`, {
    head: "bob:idea",
    base: "main",
    title: "Add an idea",
  });
  const pull = await alice.pull(number, scene.repo.name);
  await pull.check("test", "success");
  await scene.repo.push({ "outside.txt": "1\n" });

  await scene.enqueue([pull]);
  await scene.runCi();
  expect([scene.runs, await scene.merged([pull])]).toEqual([[[number]], [true]]);
});

test("a passed batch starts to land though GitHub never answers for all its members at once", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(3);
  const failReadsOf = ({ number }) => stack.faults({ failMatching: [`"number":${number}`] });
  await scene.enqueue(pulls);

  await failReadsOf(pulls[0]);
  await scene.runCi();
  expect(await scene.merged(pulls)).toEqual([false, false, false]);

  await failReadsOf(pulls[2]);
  await pass(1);
  expect(await scene.merged(pulls)).toEqual([true, true, false]);
});

test("auto-merge outlasts an hour in which its person's budget is spent", async () => {
  const { scene, pulls } = await queued();
  await pass(61);
  await scene.status(pulls[0]);
  sandbox.spendBudget("alice", "core");
  await scene.runCi();

  for (const minutes of [...Array(8).fill(4), 30, 2]) await pass(minutes);
  expect(await scene.merged(pulls)).toEqual([true]);
});

test("members are told within minutes when a spent budget stops the queue for an hour", async () => {
  const { scene } = await queued();
  await scene.repo.push({ "outside.txt": "1\n" });
  sandbox.spendBudget("acme", "core");

  for (const minutes of [1, 6]) await pass(minutes);
  expect(await scene.told()).toContainEqual(expect.stringContaining("merge queue that is stuck"));
});
