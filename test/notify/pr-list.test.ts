import { afterAll, expect, test } from "vitest";
import { MINUTE } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

test("an orphan is found by when its agent was last heard from, and adopted", async () => {
  const repo = await stack.createRepo();
  const [ready, orphan] = [await repo.openPull(), await repo.openPull({ title: "PLANTED" })];
  await Promise.all([ready.check("test", "success"), orphan.check("test", "failure")]);

  const gone = await stack.agent("alice", { name: "gone" });
  await gone.call("pr_monitor", { action: "start", ...orphan.ref });
  const leftAt = stack.now();
  await stack.advance(20 * MINUTE);
  await stack.evict();

  const finder = await stack.agent("bob", { name: "finder" });
  const all = await finder.call("pr_list");
  expect(all).toMatchObject({
    pulls: [
      { pr: `${repo.name}#${orphan.number}`, stalled: { code: "failure-ignored" }, untrusted: { title: "PLANTED" } },
      { pr: `${repo.name}#${ready.number}`, state: "ready", turn: { people: ["alice"] }, monitors: [] },
    ],
    counts: { stalled: 1, author: 1, ready: 1 },
  });

  const [monitor] = all.pulls[0].monitors;
  expect(monitor).toMatchObject({ agent: "alice/gone", connected: false });
  expect(leftAt - Date.parse(monitor.lastHeardAt)).toSatisfy((ago) => ago > -1000 && ago < MINUTE);

  await finder.call("pr_monitor", { action: "start", ...orphan.ref });
  const { pulls } = await finder.call("pr_list", { repo: repo.name, state: "stalled" });
  expect(pulls).toHaveLength(1);
  expect(stack.now() - Date.parse(pulls[0].monitors[1].lastHeardAt)).toBeLessThan(MINUTE);

  await expect(finder.call("pr_list", { state: "stuck" })).rejects.toThrow("stalled");
});
