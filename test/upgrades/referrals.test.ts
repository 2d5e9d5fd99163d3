import { afterAll, afterEach, expect, test } from "vitest";
import { TestRunner } from "../jobs/runner.ts";
import { MINUTE, requiring } from "../merge/queue-scene.ts";
import { signIn } from "../notify/scene.ts";
import { blocker } from "../support/dashboard.ts";
import { startStack } from "../support/stack.ts";
import { pinned, upgradeScene } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const alice = await signIn(stack, "alice");
const whatNeeds = async (pull) => (await alice.needs(pull.ref)).map(({ what }) => what);
const major = { ...pinned("a", "2.0.0"), ...pinned("b", "1.0.1") };
const REFUSAL = '"a" from "==1.0.0" to "==2.0.0" is a major step';

async function listeningReviewer() {
  const reviewer = await stack.agent("bob");
  await reviewer.call("pr_wait");
  return reviewer;
}

test.for(["approve", "request-changes"])("a refused call goes to review, and after %s to a person", async (event) => {
  const { agent, queue, open } = await upgradeScene(stack, { policy: { reviewers: ["bob"] } });
  const [pull, reviewer] = [await open(major), await listeningReviewer()];
  const call = () => agent.call("pr_approve_dep_upgrade", { ...pull.ref, autonomy: "auto" });

  expect(await call()).toMatchObject({
    status: "not-eligible",
    steps: [{ kind: "major" }, { kind: "patch" }],
    next: expect.stringContaining("Wait for the review"),
  });
  await call();
  expect(await whatNeeds(pull)).toEqual([]);
  expect(await reviewer.drain()).toMatchObject([{ kind: "review-requested" }]);

  const task = await reviewer.call("review_claim", pull.ref);
  expect(task.untrusted.note).toContain(
    "- python a: ==1.0.0 -> ==2.0.0 (major)\n- python b: ==1.0.0 -> ==1.0.1 (patch)",
  );
  expect(task.instructions.map(({ name }) => name)).toContain("upgrade");

  const findings = event === "approve" ? [] : [blocker("a/requirements.txt")];
  const summary = "I read the release notes of 2.0.0.";
  await reviewer.call("review_complete", { ...pull.ref, reviewedSha: pull.headSha, summary, event, findings });

  expect(await whatNeeds(pull)).toEqual([expect.stringContaining(`not merged: ${REFUSAL}. The reviewer bob/`)]);
  expect(await queue.status(pull)).toMatchObject({ turn: { who: "person" } });
  expect(await queue.merged([pull])).toEqual([false]);

  await pull.rebase({ ...major, ...pinned("b", "1.0.2") });
  await pull.check("test", "success");
  expect(await whatNeeds(pull)).toHaveLength(1);

  await pull.as(stack.alice).close();
  expect(await whatNeeds(pull)).toEqual([]);
});

test("under an order, an approval merges nothing, a rebase asks nobody again, and another version does", async () => {
  const { repo, queue, open, order, stages } = await upgradeScene(stack, { policy: { reviewers: ["bob"] } });
  const [pull, reviewer] = [await open(major, "in_progress"), await listeningReviewer()];
  const requests = async () => (await reviewer.drain()).filter(({ kind }) => kind === "review-requested").length;
  const rebase = async (files) => {
    await pull.rebase(files);
    await pull.check("test", "success");
  };

  await order("start");
  expect([await stages([pull]), await requests()]).toEqual([["ci"], 0]);
  await pull.check("test", "success");
  expect([await stages([pull]), await requests()]).toEqual([["review"], 1]);

  await reviewer.call("review_claim", pull.ref);
  const review = { reviewedSha: pull.headSha, summary: "Nothing that we use has changed.", event: "approve" };
  await reviewer.call("review_complete", { ...pull.ref, ...review });
  const needs = await alice.needs(pull.ref);

  await repo.push({ "moved.txt": "moved\n" });
  await rebase(major);
  expect([await alice.needs(pull.ref), await requests()]).toEqual([needs, 0]);
  expect([needs.length, await queue.merged([pull])]).toEqual([1, [false]]);

  await rebase(pinned("a", "3.0.0"));
  expect([await stages([pull]), await requests()]).toEqual([["review"], 1]);
});

test("with no agent awake, a runner gets the review as a job", async () => {
  const { repo, open, order } = await upgradeScene(stack, { policy: { jobs: { pool: ["carol"] } } });
  const runner = await TestRunner.signIn(stack, "carol/box", { repo: repo.name });
  await open(major);

  await order("start");
  await stack.quiet();
  expect(await runner.take()).toMatchObject({ job: { kind: "review", pr: `${repo.name}#1` } });
});

test.for([
  ["the policy has no reviewers", [], `The upgrade was not merged: ${REFUSAL}`],
  ["GitHub does not take the reviewer", ["mallory"], "no agent could be asked to review it"],
  ["nobody claims the review", ["carol"], "Nobody claimed the review asked of carol"],
])("a person is called where %s", async ([, reviewers, what]) => {
  const { agent, open } = await upgradeScene(stack, { policy: { reviewers } });
  const pull = await open(major);

  await agent.call("pr_approve_dep_upgrade", pull.ref);
  await stack.advance(11 * MINUTE);
  expect(await whatNeeds(pull)).toEqual([expect.stringContaining(what)]);
});

test("the refusal is answered though GitHub fails the request for review, which is made later", async () => {
  const { agent, open } = await upgradeScene(stack, { policy: { reviewers: ["bob"] } });
  const [pull, reviewer] = [await open(major), await listeningReviewer()];

  await stack.faults({ failMatching: ["/requested_reviewers"] });
  expect(await agent.call("pr_approve_dep_upgrade", pull.ref)).toMatchObject({ status: "not-eligible" });
  await stack.faults();
  await stack.advance(MINUTE);

  expect(await reviewer.next(({ kind }) => kind === "review-requested")).toMatchObject({ pr: `${pull.repo}#1` });
});

test("a person's pull request, and a bot that the call leaves out, are referred to nobody", async () => {
  const { repo, agent, open, list } = await upgradeScene(stack, { policy: { reviewers: ["bob"] } });

  await agent.call("pr_approve_dep_upgrade", (await repo.openPull({ files: major })).ref);
  await agent.call("pr_approve_dep_upgrade", { ...(await open(major)).ref, botAllowlist: ["renovate"] });
  expect((await list()).upgrades).toEqual([]);
});

test("a review that an order asked for and nobody claims calls a person, and does not wake the order's agent", async () => {
  const { agent, open, order } = await upgradeScene(stack, { policy: { reviewers: ["bob"] } });
  await agent.call("pr_wait");
  await order("start");
  const pull = await open(major);
  await stack.quiet();
  await stack.advance(11 * MINUTE);

  expect([await whatNeeds(pull), await agent.drain()]).toEqual([["Nobody claimed the review asked of bob"], []]);
});

/** An upgrade that the queue has brought up to date with a commit of its own, and that a hold then took out. */
async function updatedAndHeld() {
  const scene = await upgradeScene(stack, { rules: [requiring("test", true)] });
  const opened = await scene.open(pinned("a", "1.0.2"));
  const moveBase = async (files) => (await scene.open(files)).as(stack.alice).merge();
  await moveBase({ "moved.txt": "moved\n" });
  await scene.order("start");
  expect(await scene.stages([opened])).toEqual(["queued"]);

  const pull = await stack.alice.pull(opened.number, opened.repo);
  expect(pull.headSha).not.toBe(opened.headSha);
  await pull.addLabel("hold");
  await pull.check("test", "success");
  expect(await scene.stages([pull])).toEqual(["waiting"]);
  return { ...scene, pull, moveBase };
}

test("the queue's own update does not refer an upgrade that has left the queue", async () => {
  const { pull, queue, stages } = await updatedAndHeld();
  await pull.removeLabel("hold");

  expect([await stages([pull]), await queue.merged([pull])]).toEqual([[undefined], [true]]);
});

test("a person's commit on top of that update does", async () => {
  const { pull, stages } = await updatedAndHeld();
  await pull.push(pinned("a", "1.0.3"));
  await pull.check("test", "success");
  await pull.removeLabel("hold");

  expect(await stages([pull])).toEqual(["person"]);
  expect(await whatNeeds(pull)).toEqual([expect.stringContaining("not every commit is dependabot[bot]'s")]);
});

test("once an updated upgrade conflicts, Dependabot is asked to recreate it, since it would refuse to rebase", async () => {
  const { pull, moveBase, stages, comments } = await updatedAndHeld();
  await moveBase(pinned("a", "1.0.1"));
  await pull.removeLabel("hold");

  expect([await stages([pull]), await comments(pull)]).toEqual([["rebasing"], ["@dependabot recreate"]]);
});
