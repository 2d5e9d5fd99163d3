import { afterAll, expect, test } from "vitest";
import { startStack } from "./stack.ts";

const MINUTE = 60_000;

const stack = await startStack();
afterAll(() => stack.close());

test("an alarm keeps its time on the moved clock through an eviction and a restart, and fires when due", async () => {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 600 } });
  const pull = await repo.openPull();
  const agent = await stack.agent("alice", { era: "2025" });
  await agent.call("pr_monitor", { action: "start", ...pull.ref });

  await stack.advance(6 * MINUTE);
  await stack.evict();
  await stack.restart();

  const alarm = (await stack.alarms()).find(({ className }) => className === "PullRequest");
  expect(alarm.inMs).toBeGreaterThan(3 * MINUTE);
  expect(alarm.inMs).toBeLessThanOrEqual(4 * MINUTE);
  expect(await pull.labels()).toEqual([]);

  await stack.advance(5 * MINUTE);
  expect(await pull.labels()).toEqual(["ready-for-human-review"]);
});

test("settle waits for work that a slow GitHub drags out", async () => {
  const pull = await (await stack.createRepo()).openPull();
  const agent = await stack.agent("alice");
  await agent.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.settle();
  await agent.drain();

  await stack.faults({ latencyMs: 300 });
  await pull.check("lint", "failure");
  await stack.settle();

  expect(await agent.drain()).toMatchObject([{ text: expect.stringContaining("lint") }]);
});

test("a distant timer waits for the clock to be moved, though its time passes", async () => {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 600 } });
  const agent = await stack.agent("alice");
  const earliest = stack.now() + 10 * MINUTE;
  const pull = await repo.openPull();
  await agent.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.settle();
  const latest = stack.now() + 10 * MINUTE;

  await stack.advance(earliest - stack.now() - 3000);
  await expect.poll(() => stack.now()).toBeGreaterThan(latest);
  await stack.settle();
  expect(await pull.labels()).toEqual([]);

  await stack.advance(0);
  expect(await pull.labels()).toEqual(["ready-for-human-review"]);
});
