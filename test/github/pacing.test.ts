import { afterAll, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../worker/core/time.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const refused = () => stack.sandbox.traffic().filter(({ status }) => status === 403);

test("a person's new issues stop short of GitHub's limit, through an eviction, and go on a minute later", async () => {
  const repo = await stack.createRepo();
  const agent = await stack.agent("bob", { toolsets: "all" });
  const create = (number) => agent.call("github_issue", { action: "create", repo: repo.name, title: `No. ${number}` });

  for (let number = 1; number <= 72; number++) await create(number);
  await stack.evict();
  await expect(create(73)).rejects.toThrow(/rate limit is reached. Try again after/);
  await agent.call("github_issue", { action: "get", repo: repo.name, issue: 1 });

  await stack.advance(MINUTE + 5 * SECOND);
  await create(73);
  expect(refused()).toEqual([]);
});

test("a failing check is read ahead of a backlog, which stays within the limit on concurrent requests", async () => {
  const PULLS = 110;
  const repo = await stack.createRepo({ policy: { debounceMinutes: 0 } });
  const pull = await repo.openPull();
  await pull.check("test", "in_progress");
  const agent = await stack.agent("alice");
  await agent.call("pr_monitor", { action: "start", ...pull.ref, announceOnStart: false });
  await stack.quiet();

  await stack.faults({ dropWebhooks: 1 });
  const busy = await stack.createRepo();
  for (let count = 0; count < PULLS; count++) await busy.openPull();
  await stack.settle();

  const reads = () =>
    new Set(stack.logs.flatMap((log) => (log.event === "read" && log.repo === busy.name ? log.pr : [])));
  await stack.faults({ latencyMs: 1000 });
  await stack.worker.loadRepository(busy.name);
  await expect.poll(() => stack.sandbox.traffic().filter(({ status }) => status === 0).length).toBeGreaterThan(20);

  await pull.check("test", "failure");
  await agent.next(/CI failed/);
  expect(reads().size).toBeLessThan(PULLS);

  await stack.faults();
  await expect.poll(() => stack.advance(10 * SECOND).then(() => reads().size), { timeout: 60_000 }).toBe(PULLS);
  expect(refused()).toEqual([]);
});
