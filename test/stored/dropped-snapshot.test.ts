import { afterAll, afterEach, expect, test } from "vitest";
import { codes, MINUTE, Scene } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";

const READY = "ready-for-human-review";

const stack = await startStack();
afterEach(() => stack.faults());
afterAll(() => stack.close());

const onGitHub = (pull) => stack.alice.rest(`GET /repos/${pull.repo}/pulls/${pull.number}`);
const labelsOf = async (pull) => (await onGitHub(pull)).labels.map(({ name }) => name);
const readsOf = (pull) => stack.logs.filter(({ event, repo }) => event === "read" && repo === pull.repo).length;

async function monitored(agent, input = {}) {
  const policy = { autoMerge: true, allowNoChecks: true, ciGraceSeconds: 0, debounceMinutes: 0 };
  const pull = await (await stack.createRepo({ policy })).openPull();
  await pull.check("test", input.autoMerge ? "failure" : "success");
  await agent.call("pr_monitor", { action: "start", ...pull.ref, ...input });

  return pull;
}

test.for(["snapshot", "context"])("a dropped %s is read again, and nothing else changes", async (key) => {
  const agent = await stack.agent("alice");
  const [ready, held] = [await monitored(agent), await monitored(agent)];
  await agent.call("pr_monitor", { action: "unmark_ready", ...held.ref });

  // The new head has no check yet, and only the head before it shows that one is to come.
  const pushed = await monitored(agent, { autoMerge: true });
  await pushed.push({ "next.txt": "next\n" });

  const scene = await Scene.open(stack);
  const reviewer = await scene.reviewer("bob");
  await scene.call(reviewer, "review_claim");
  await stack.advance(1000);
  await stack.quiet();
  await agent.drain();

  const before = readsOf(ready);
  await stack.outdate([key]);
  await ready.addLabel("docs");
  await pushed.addLabel("docs");
  await stack.advance(MINUTE);
  await stack.quiet();

  expect(readsOf(ready)).toBeGreaterThan(before);
  expect(await labelsOf(ready)).toEqual(expect.arrayContaining([READY]));
  expect(codes(await agent.call("pr_status", held.ref))).toEqual(["held"]);
  expect(await labelsOf(held)).toEqual([]);
  expect(codes(await agent.call("pr_status", pushed.ref))).toEqual(["ci-pending"]);
  expect((await onGitHub(pushed)).merged).toBe(false);
  expect(await agent.drain()).toEqual([]);
  expect(await scene.complete(reviewer, "approve")).toMatchObject({ status: "completed" });

  await pushed.check("test", "success");
  await expect.poll(async () => (await onGitHub(pushed)).merged).toBe(true);
  await ready.check("lint", "failure");
  await agent.next(/CI failed/);
});

test("a timer that finds the snapshot dropped reads it again, and still sends its report", async () => {
  const agent = await stack.agent("alice");
  const pull = await monitored(agent, { debounceMinutes: 0.5 });
  await pull.check("slow", "in_progress");
  await agent.call("pr_monitor", { action: "start", ...pull.ref, maxCiWaitMinutes: 1 });
  await stack.quiet();
  await agent.drain();

  await stack.outdate(["snapshot", "context"]);
  await stack.advance(2 * MINUTE);

  expect((await agent.next()).text).toContain("not finished after 1 min");
});
