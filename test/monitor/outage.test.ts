import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const stack = await startStack();
const { sandbox } = stack;
afterAll(() => stack.close());
afterEach(async () => {
  await stack.faults();
  await stack.advance(HOUR);
});

const kinds = (events) => events.map(({ kind }) => kind);

async function pass(...minutes) {
  for (const step of minutes) await stack.advance(step * MINUTE);
}

async function monitored(agent) {
  const pull = await (await stack.createRepo()).openPull();
  await pull.check("test", "in_progress");
  await agent.call("pr_monitor", { action: "start", ...pull.ref });
  await stack.settle();

  return pull;
}

async function scene(login = "alice") {
  const agent = await stack.agent(login, { toolsets: "all" });
  const pull = await monitored(agent);
  await agent.drain();

  return { agent, pull };
}

test("an hour's outage is told once, gives no stale advice, and loses nothing", async () => {
  const { agent, pull } = await scene();
  await monitored(agent);
  const { cursor } = agent;

  await stack.faults({ failRequests: 1, dropWebhooks: 1 });
  await pull.check("test", "failure");
  await pass(1, 1, 2, 6, 25, 25);

  expect(kinds(await agent.drain())).toEqual(["report", "outage"]);
  expect(kinds((await agent.call("pr_wait", { ...pull.ref, cursor })).events)).toEqual(["outage"]);

  await stack.faults();
  await pass(15, 1);
  const missed = (await agent.drain()).filter(({ pr }) => pr === `${pull.repo}#${pull.number}`);
  expect(missed).toMatchObject([{ text: expect.stringContaining("CI failed") }]);

  await stack.faults({ failRequests: 1 });
  await pass(1, 1, 2);
  expect(kinds(await agent.drain())).toEqual(["outage"]);
});

test("CI is not called overdue from a snapshot older than its deadline", async () => {
  const { agent, pull } = await scene();

  await stack.faults({ dropWebhooks: 1 });
  await pull.check("test", "success");
  await pass(60);

  expect(await agent.drain()).toMatchObject([{ text: expect.stringContaining("now ready") }]);
});

test("a blip wakes nobody", async () => {
  const { agent, pull } = await scene();

  await stack.faults({ failRequests: 1 });
  await expect(agent.call("pr_monitor", { action: "feedback", ...pull.ref })).rejects.toThrow("503");
  await stack.faults();
  await pass(0.25, 1, 2);

  expect(await agent.drain()).toEqual([]);
});

test("the App's spent budget is told once, to monitors and to watches", async () => {
  const { agent, pull } = await scene();
  const [onPull, onBuild] = [
    await stack.agent("bob", { toolsets: "all" }),
    await stack.agent("carol", { toolsets: "all" }),
  ];
  const run = sandbox.startRun({ repo: pull.repo, sha: pull.headSha, workflow: "CI" });
  await onPull.call("github_watch", { action: "start", ...pull.ref });
  await onBuild.call("github_watch", { action: "start", repo: pull.repo, run });
  await stack.settle();

  sandbox.spendBudget("acme", "graphql");
  await pull.check("test", "failure");
  await pass(1, 1, 2, 30);

  for (const waiting of [agent, onPull, onBuild]) {
    expect(await waiting.drain()).toMatchObject([{ kind: "outage", text: expect.stringContaining("rate limit") }]);
  }
  expect((await agent.call("pr_status", pull.ref)).next).toContain("cannot be read");

  await pass(30, 1);
  await agent.next(/CI failed/);
});

test("when a person's budgets are spent, an event and each wait say why nothing comes", async () => {
  const { agent, pull } = await scene("bob");

  for (const resource of ["core", "graphql"]) sandbox.spendBudget("bob", resource);
  await pass(6);
  await pull.check("test", "failure");
  await pass(1);

  expect(await agent.drain()).toMatchObject([{ kind: "outage", text: expect.stringContaining("rate limit") }]);
  const wait = () => agent.call("pr_wait", { cursor: agent.cursor, timeoutSeconds: 0 });
  expect(await wait()).toMatchObject({ events: [], delayed: expect.stringContaining("rate limit") });

  await pass(60);
  await agent.next(/CI failed/);
  expect((await wait()).delayed).toBeUndefined();
});

test("a start that fails while it turns auto-merge on sends its first report when it is repeated", async () => {
  const pull = await (await stack.createRepo({ policy: { autoMerge: true } })).openPull();
  await pull.check("test", "in_progress");
  const agent = await stack.agent("alice");
  await agent.call("pr_status", pull.ref);
  await stack.quiet();
  const start = () => agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });

  await stack.faults({ failRequests: 1 });
  await expect(start()).rejects.toThrow("503");
  await stack.faults();

  expect(await start()).toMatchObject({ status: "started", autoMerge: true });
  expect(await agent.drain()).toMatchObject([{ text: expect.stringContaining("monitor started") }]);
});
