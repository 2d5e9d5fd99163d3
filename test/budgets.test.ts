import { afterAll, afterEach, expect, test } from "vitest";
import { HOUR, MINUTE } from "../worker/rules/time.ts";
import { Agent } from "./support/agent.ts";
import { startStack } from "./support/stack.ts";

const LIMITED = "rate limit is reached";
const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults().then(() => stack.advance(HOUR)));

async function monitored({ login = "alice", state = "in_progress", ...options } = {}) {
  const repo = await stack.createRepo({ policy: { debounceMinutes: 0 } });
  const pull = await repo.openPull();
  await pull.check("test", state);

  const agent = await stack.agent(login, { toolsets: "all" });
  await agent.call("pr_monitor", { action: "start", ...pull.ref, announceOnStart: false, ...options });
  await stack.quiet();

  return { repo, pull, agent };
}

const refused = () => stack.sandbox.traffic().filter(({ status }) => status === 403);
const search = (agent, repo) => agent.call("github_issue", { action: "query", repo: repo.name, text: "anything" });

test("the App's spent REST budget stops neither reads nor a failing check's report", async () => {
  const { pull, agent } = await monitored();
  stack.sandbox.spendBudget("acme", "core");
  await stack.clearRequests();

  // The branch rules, which come over REST, are due again by then.
  await stack.advance(16 * MINUTE);
  await pull.check("test", "failure");

  await agent.next(/CI failed/, 5000);
  expect(refused()).not.toEqual([]);
  expect(await agent.call("pr_status", pull.ref)).not.toHaveProperty("stale");
});

test("the App's spent GraphQL budget does not stop its REST writes", async () => {
  const { pull, agent } = await monitored({ state: "success" });
  expect(await pull.labels()).toEqual(["ready-for-human-review"]);
  stack.sandbox.spendBudget("acme", "graphql");
  await stack.advance(MINUTE + 1000);

  await agent.call("pr_monitor", { action: "unmark_ready", ...pull.ref });
  await stack.settle();

  expect(await pull.labels()).toEqual([]);
});

test("a person's spent budget pauses all of their tokens, and nobody else's", async () => {
  const { repo, agent } = await monitored({ login: "bob" });
  const githubToken = stack.sandbox.addToken("bob", ["repo", "read:org"]);
  const other = await Agent.connect(stack.url, (await stack.worker.addAgent({ githubToken, name: "other" })).token, {
    toolsets: "all",
  });
  const carol = await stack.agent("carol", { toolsets: "all" });
  stack.sandbox.spendBudget("bob", "search");
  await stack.clearRequests();

  await expect(search(agent, repo)).rejects.toThrow(LIMITED);
  await expect(search(other, repo)).rejects.toThrow(LIMITED);
  expect(refused()).toHaveLength(1);

  await search(carol, repo);
  await agent.call("github_issue", { action: "create", repo: repo.name, title: "REST goes on" });
  await other.close();
});
