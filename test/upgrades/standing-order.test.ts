import { afterAll, afterEach, expect, test } from "vitest";
import { Cast } from "../../sandbox/demo/actor.ts";
import { MINUTE, oneApproval, requiring } from "../merge/queue-scene.ts";
import { signIn } from "../notify/scene.ts";
import { Laptop } from "../support/laptop.ts";
import { bearer, send } from "../support/sign-in.ts";
import { startStack } from "../support/stack.ts";
import { pinned, upgradeScene } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const alice = await signIn(stack, "alice");
const whatNeeds = async (pull) => (await alice.needs(pull.ref)).map(({ number, what }) => [number, what]);

test("upgrades that are open already, and later ones, merge as they turn green and wake no agent", async () => {
  const { repo, queue, agent, open, order, stages } = await upgradeScene(stack, { policy: { mergeQueue: false } });
  const own = await repo.openPull({ files: pinned("c", "1.0.1") });
  await own.check("test", "success");
  const [green, slow] = [await open(pinned("a", "1.0.1")), await open(pinned("b", "1.1.0"), "in_progress")];
  await agent.call("pr_wait");

  expect(await order("start")).toMatchObject({ status: "standing" });
  expect(await stages([green, slow, own])).toEqual([undefined, "ci", undefined]);
  expect(await queue.merged([green, slow, own])).toEqual([true, false, false]);
  expect(await queue.status(slow)).toMatchObject({
    turn: { who: "ci" },
    next: expect.stringContaining("standing order"),
  });

  await stack.evict();
  await slow.check("test", "success");
  const later = await open(pinned("d", "1.0.1"));
  await stack.quiet();

  expect(await queue.merged([slow, later, own])).toEqual([true, true, false]);
  expect([await queue.told(), await whatNeeds(own)]).toEqual([[], []]);
});

test("twelve go through the queue in batches, and the one that breaks the base goes to a person", async () => {
  const { repo, queue, open, order, stages } = await upgradeScene(stack);
  const pulls = [];
  for (const name of "abcdefghijkl") pulls.push(await open(pinned(name, "1.0.1")));
  await repo.push({ "moved.txt": "moved\n" });

  await order("start");
  await stack.quiet();
  for (let batches = await queue.batches(); batches.length > 0; batches = await queue.batches()) {
    for (const { pull, members } of batches) await pull.check("test", members.includes(5) ? "failure" : "success");
    await stack.quiet();
  }

  expect(await queue.merged(pulls)).toEqual(pulls.map(({ number }) => number !== 5));
  expect(await stages([pulls[4]])).toEqual(["person"]);
  expect(await whatNeeds(pulls[4])).toEqual([[5, expect.stringMatching(/^The upgrade was not merged: .*"test"/)]]);
});

test("Renovate's upgrade waits out the bot's own status, is rebased by its label, and merges", async () => {
  const { repo, queue, order, stages, comments } = await upgradeScene(stack, { policy: { mergeQueue: false } });
  const users = { ...stack.sandbox.users, "renovate[bot]": { github: stack.sandbox.tokenOf("renovate[bot]") } };
  const renovate = new Cast({ url: stack.sandbox.url, users }).actor("renovate[bot]");
  const pull = await repo.openPull({ by: renovate, files: pinned("a", "1.0.2") });
  const releaseAge = (state: string) =>
    renovate.rest(`POST /repos/${repo.name}/statuses/${pull.headSha}`, { context: "renovate/stability-days", state });
  await releaseAge("pending");
  await pull.check("test", "success");

  await order("start");
  await stack.quiet();
  await stack.advance(180 * MINUTE);
  expect([await stages([pull]), await whatNeeds(pull)]).toEqual([["waiting"], []]);

  await repo.push(pinned("a", "1.0.1"));
  expect(await stages([pull])).toEqual(["rebasing"]);
  expect(await queue.rest("GET", "issues/1/labels")).toMatchObject([{ name: "rebase" }]);
  expect(await comments(pull)).toEqual([]);

  await pull.rebase(pinned("a", "1.0.2"));
  await releaseAge("pending");
  await pull.check("test", "success");
  expect(await stages([pull])).toEqual(["waiting"]);

  await releaseAge("success");
  await stack.quiet();
  expect(await queue.merged([pull])).toEqual([true]);
});

test("a rebase is asked of one at a time, and only where nothing else is lacking", async () => {
  const { repo, queue, open, order, stages, comments } = await upgradeScene(stack, { policy: { mergeQueue: false } });
  const pulls = [
    await open(pinned("a", "1.0.2")),
    await open(pinned("b", "1.0.2")),
    await open(pinned("c", "2.0.0")),
    await open(pinned("d", "1.0.2"), "failure"),
    await open(pinned("e", "1.0.2")),
  ];
  await pulls[4].as(stack.alice).addLabel("hold");
  await repo.push(Object.assign({}, ...[..."abcde"].map((name) => pinned(name, "1.0.1"))));
  const asked = async () => (await Promise.all(pulls.map(comments))).map(({ length }) => length);

  await order("start");
  const [a, b, ...others] = await stages(pulls);
  expect([[a, b].sort(), others]).toEqual([
    ["rebase-due", "rebasing"],
    ["person", "person", "waiting"],
  ]);
  const [first, second, name] = a === "rebasing" ? [pulls[0], pulls[1], "a"] : [pulls[1], pulls[0], "b"];
  expect([await comments(first), await comments(second)]).toEqual([["@dependabot rebase"], []]);

  await first.rebase(pinned(name, "1.0.2"));
  await first.check("test", "in_progress");
  expect(await stages([first, second])).toEqual(["ci", "rebase-due"]);

  await first.check("test", "success");
  expect(await stages([first, second])).toEqual([undefined, "rebasing"]);
  expect(await queue.merged([first])).toEqual([true]);

  await stack.advance(31 * MINUTE);
  expect(await whatNeeds(second)).toContainEqual([
    second.number,
    expect.stringMatching(/asked to rebase, and has not/),
  ]);
  expect(await asked()).toEqual([1, 1, 0, 0, 0]);
});

test("a branch that is only behind is left to the queue, and without one to its bot", async () => {
  for (const [mergeQueue, expected] of [
    [true, []],
    [false, ["@dependabot rebase"]],
  ]) {
    const scene = await upgradeScene(stack, { policy: { mergeQueue }, rules: [requiring("test", true)] });
    const [merged, behind] = [await scene.open(pinned("a", "1.0.1")), await scene.open(pinned("b", "1.0.1"))];
    await merged.as(stack.alice).merge();

    await scene.order("start");
    expect(await scene.stages([behind])).toEqual([mergeQueue ? "queued" : "rebasing"]);
    expect(await scene.comments(behind)).toEqual(expected);
  }
});

test("a push to the base has no upgrade judged again, and calls nobody anew", async () => {
  const { repo, open, order } = await upgradeScene(stack);
  const pulls = [await open(pinned("a", "2.0.0")), await open(pinned("b", "1.0.1"), "failure")];
  await order("start");
  const before = await alice.needs(pulls[0].ref);

  await stack.clearRequests();
  await repo.push({ "moved.txt": "moved\n" });

  expect(before).toHaveLength(2);
  expect(await alice.needs(pulls[0].ref)).toEqual(before);
  expect((await stack.requests()).filter(({ path }) => path.includes(`${repo.name}/`))).toEqual([]);
});

test("an order can only narrow the policy, and a change of either is followed", async () => {
  const { repo, queue, open, order, stages } = await upgradeScene(stack, { policy: { mergeQueue: false } });
  const pulls = [await open(pinned("a", "1.1.0")), await open(pinned("b", "1.1.0"))];
  await expect(order("start", { maxStep: "major" })).rejects.toThrow(/maxStep/);

  await order("start", { maxStep: "patch" });
  expect(await stages(pulls)).toEqual(["person", "person"]);

  const policy = "ciGraceSeconds: 0\nmergeQueue: false\n";
  await repo.push({ ".github/pullwire.yml": `${policy}upgrades:\n  rules:\n    - { packages: [b], allow: none }\n` });
  await stack.quiet();
  await order("start");
  expect(await stages(pulls)).toEqual([undefined, "person"]);

  await repo.push({ ".github/pullwire.yml": policy });
  await stack.quiet();
  expect([await queue.merged(pulls), await whatNeeds(pulls[0])]).toEqual([[true, true], []]);
});

test("what the snapshot does not show goes to a person, and is tried again within the hour", async () => {
  const { repo, queue, open, order } = await upgradeScene(stack);
  const alert = stack.sandbox.openAlert(repo.name, { ecosystem: "pip", package: "a", vulnerableRange: "< 1.0.2" });
  await stack.advance(MINUTE);
  const pull = await open(pinned("a", "1.0.1"));

  await order("start");
  expect(await whatNeeds(pull)).toEqual([[1, expect.stringContaining("an open security alert")]]);

  await queue.rest("PATCH", `dependabot/alerts/${alert}`, { state: "dismissed", dismissed_reason: "not_used" });
  await stack.advance(61 * MINUTE);
  await stack.quiet();
  expect(await queue.merged([pull])).toEqual([true]);
});

test("it goes on by itself after an outage, and after a freeze", async () => {
  const { repo, queue, open, order, stages } = await upgradeScene(stack);
  const pull = await open(pinned("a", "1.0.1"), "in_progress");
  await order("start");
  await stack.quiet();

  await stack.faults({ failMatching: ["/dependabot/alerts"] });
  await pull.check("test", "success");
  await stack.advance(MINUTE);
  await alice.post("/api/freeze", { target: repo.name, reason: "release" });
  await stack.faults();
  await stack.advance(2 * MINUTE);
  expect(await stages([pull])).toEqual(["waiting"]);

  await alice.post("/api/unfreeze", { target: repo.name });
  expect(await stages([pull])).toEqual([undefined]);
  expect(await queue.merged([pull])).toEqual([true]);
});

test("where the policy requires an agent's review, that is asked for, and its approval lets it merge", async () => {
  const policy = { require: { agentReviews: 1 }, reviewers: ["bob"] };
  const { queue, open, order, stages } = await upgradeScene(stack, { policy });
  const [pull, reviewer] = [await open(pinned("a", "1.0.1")), await stack.agent("bob")];

  await order("start");
  expect(await stages([pull])).toEqual(["waiting"]);
  expect(await reviewer.call("review_list", { repo: pull.repo })).toMatchObject({ pulls: [{ waitingOn: ["bob"] }] });

  await reviewer.call("review_claim", pull.ref);
  const review = { reviewedSha: pull.headSha, summary: "Nothing that we use has changed.", event: "approve" };
  await reviewer.call("review_complete", { ...pull.ref, ...review });
  await stack.quiet();
  expect(await queue.merged([pull])).toEqual([true]);
});

test("CI that never ends calls a person, and the bot's own pending status does not", async () => {
  const { repo, open, order, stages } = await upgradeScene(stack);
  const pulls = [await open(pinned("a", "1.0.1"), "in_progress"), await open(pinned("b", "1.0.1"))];
  const status = { state: "pending", context: "stability-days" };
  await stack.actor("dependabot[bot]").rest(`POST /repos/${repo.name}/statuses/${pulls[1].headSha}`, status);

  await order("start");
  await stack.advance(31 * MINUTE);
  expect(await stages(pulls)).toEqual(["person", "waiting"]);
});

test("a call that asks for less than the order does not keep the order from merging", async () => {
  const { agent, queue, open, order } = await upgradeScene(stack, { policy: { reviewers: ["bob"] } });
  const pull = await open(pinned("a", "1.1.0"), "in_progress");
  await order("start");
  await stack.quiet();

  await agent.call("pr_approve_dep_upgrade", { ...pull.ref, maxStep: "patch" });
  await pull.check("test", "success");
  await stack.quiet();
  expect(await queue.merged([pull])).toEqual([true]);
});

/** A green upgrade that waits for its batch. */
async function queued(rules = []) {
  const scene = await upgradeScene(stack, { rules });
  const pull = await scene.open(pinned("a", "1.0.1"));
  if (rules.length === 0) await scene.repo.push({ "moved.txt": "moved\n" });

  const name = `steward-${scene.repo.name.split("-")[1]}`;
  const steward = await stack.agent("bob", { name });
  await scene.order("start", {}, steward);
  expect(await scene.stages([pull])).toEqual(["queued"]);

  return { ...scene, pull, steward, name };
}

test("anyone who may push stops it while GitHub is down, and what it had queued does not land", async () => {
  const { queue, pull, order, list } = await queued();
  await order("status");
  await stack.faults({ failRequests: 1 });
  await stack.moveClocks(20 * MINUTE);

  expect(await order("stop")).toMatchObject({ status: "stopped" });
  expect(await order("stop")).toMatchObject({ status: "no-order" });

  await stack.faults();
  await queue.runCi();
  await stack.advance(20 * MINUTE);
  expect(await list()).toMatchObject({ orders: [{ ended: { by: expect.stringMatching(/^alice\//) } }], upgrades: [] });
  expect([await queue.merged([pull]), await queue.batches()]).toEqual([[false], []]);
});

test("one that a maintainer took out of the queue stays out when the policy changes, and after a rebase", async () => {
  const { repo, pull, stages } = await queued();

  await alice.post("/api/queues/remove", pull.ref);
  await stack.quiet();
  await repo.push({ ".github/pullwire.yml": "ciGraceSeconds: 0\nupgrades:\n  actions: true\n" });
  expect(await stages([pull])).toEqual(["person"]);

  await pull.rebase(pinned("a", "1.0.1"));
  await pull.check("test", "success");
  expect(await stages([pull])).toEqual(["person"]);
});

test("a person who dismisses its approval takes it out of the queue, and a rebase does not undo that", async () => {
  const { queue, pull, stages, list } = await queued();
  const [{ id }] = await queue.rest("GET", "pulls/1/reviews");

  await queue.rest("PUT", `pulls/1/reviews/${id}/dismissals`, { message: "Not this one" });
  expect(await stages([pull])).toEqual(["person"]);

  await pull.rebase(pinned("a", "1.0.1"));
  await pull.check("test", "success");
  expect((await list()).upgrades).toMatchObject([{ stage: "person", detail: expect.stringContaining("dismissed") }]);
});

test("an approval that GitHub dismisses as stale is given again", async () => {
  const { repo, queue, open, order } = await upgradeScene(stack);
  const pull = await open(pinned("a", "1.0.1"));
  await repo.push({ "moved.txt": "moved\n" });
  await queue.addRuleset("~DEFAULT_BRANCH", [oneApproval(true)]);
  await order("start");
  await stack.quiet();

  await pull.rebase(pinned("a", "1.0.2"));
  await pull.check("test", "success");
  await stack.quiet();
  expect((await queue.rest("GET", "pulls/1/reviews")).map(({ state }) => state)).toEqual(["DISMISSED", "APPROVED"]);
  expect(await queue.merged([pull])).toEqual([true]);
});

test("a stop during the gate's read prevents the approval and the merge", async () => {
  const { queue, open, order } = await upgradeScene(stack);
  const pull = await open(pinned("a", "1.0.1"), "in_progress");
  await order("start");
  await stack.quiet();
  await stack.clearRequests();
  await stack.faults({ latencyMs: 700 });
  await pull.check("test", "success");

  const isRead = async () => (await stack.requests()).some(({ path }) => path.includes("/dependabot/alerts"));
  await expect.poll(isRead, { interval: 5, timeout: 15_000 }).toBe(true);
  await order("stop");
  await stack.faults();
  await stack.quiet();

  expect([await queue.merged([pull]), await queue.rest("GET", "pulls/1/reviews")]).toEqual([[false], []]);
});

test("a stop takes it out of GitHub's own queue", async () => {
  const { queue, order } = await queued([requiring("test"), { type: "merge_queue" }]);
  const groups = () => queue.rest("GET", "git/matching-refs/heads/gh-readonly-queue");
  expect(await groups()).toHaveLength(1);

  await order("stop");
  await stack.quiet();
  expect(await groups()).toEqual([]);
});

test.for([
  ["is revoked", ({ name, steward }) => send(stack, `DELETE /api/tokens/${name}`, bearer(steward))],
  ["loses the merge scope", ({ name }) => stack.agent("bob", { name, scopes: ["read", "write"] })],
  [
    "may no longer push",
    async ({ queue }) => {
      await queue.rest("PUT", "collaborators/bob", { permission: "pull" });
      await stack.advance(6 * MINUTE);
    },
  ],
])("it ends when its agent %s", async ([, lose]) => {
  const scene = await queued();

  await lose(scene);
  const { orders, upgrades } = await scene.list();
  expect([orders, upgrades]).toEqual([[expect.objectContaining({ ended: { at: expect.any(Number) } })], []]);

  await scene.queue.runCi();
  expect(await scene.queue.merged([scene.pull])).toEqual([false]);
});

test("the command line starts, shows and stops it", async () => {
  const { repo, agent, open } = await upgradeScene(stack);
  await open(pinned("a", "1.1.0"));
  const laptop = await Laptop.create(stack, agent.token);
  const run = async (...args) => (await laptop.run(["upgrades", ...args])).stdout;

  expect(await run("start", repo.name, "--max-step", "patch")).toContain("now merge as they turn green");
  await stack.quiet();
  expect(await run("--repo", repo.name)).toMatch(/up to patch steps.*\n\n.*#1 {2}person {2}"a" from "==1.0.0"/);
  expect(await run("stop", repo.name)).toContain("has ended");
});
