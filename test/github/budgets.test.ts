import { afterAll, afterEach, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../worker/core/time.ts";
import { Agent } from "../support/agent.ts";
import { startStack } from "../support/stack.ts";

const RESET = HOUR + MINUTE;
const LIMITED = "rate limit is reached";
const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults().then(() => stack.advance(RESET)));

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

test("a person's spent REST budget stops neither their agents' events nor their questions", async () => {
  const { repo, pull, agent } = await monitored({ login: "bob" });
  await stack.alice.rest(`PUT /repos/${repo.name}/collaborators/mallory`, { permission: "pull" });
  const reader = await stack.agent("mallory");
  const unshared = await (await stack.createRepo()).openPull();
  for (const login of ["bob", "mallory"]) stack.sandbox.spendBudget(login, "core");

  await stack.advance(6 * MINUTE);
  await expect(agent.call("github_issue", { action: "create", repo: repo.name, title: "No" })).rejects.toThrow(LIMITED);
  await stack.advance(6 * MINUTE);
  await pull.check("test", "failure");

  await agent.next(/CI failed/, 5000);
  expect(await reader.call("pr_status", pull.ref)).toMatchObject({ ci: "failing" });
  await expect(reader.call("pr_status", unshared.ref)).rejects.toThrow(/not found/i);
  await agent.call("review_list");
});

test("last known branch rules serve no merge, which waits for the App's REST budget", async () => {
  const repo = await stack.createRepo({ policy: { debounceMinutes: 0 } });
  const pull = await repo.openPull({ files: { "docs/a.md": "A note\n" } });
  await pull.check("test", "success");
  const agent = await stack.agent("alice", { scopes: ["read", "write", "merge"] });
  await agent.call("pr_status", pull.ref);
  await stack.quiet();
  stack.sandbox.spendBudget("acme", "core");

  const expedite = () => agent.call("pr_expedite", { ...pull.ref, autonomy: "auto" });
  await expect(expedite()).rejects.toThrow(LIMITED);

  await stack.advance(RESET);
  expect(await expedite()).toMatchObject({ status: "merged" });
});

test("branch rules that changed while REST was spent are read at its reset", async () => {
  const { repo, pull, agent } = await monitored({ state: "success" });
  stack.sandbox.spendBudget("acme", "core");
  const parameters = { strict_required_status_checks_policy: false, required_status_checks: [{ context: "audit" }] };
  await stack.alice.rest(`POST /repos/${repo.name}/rulesets`, {
    name: "Audit",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    rules: [{ type: "required_status_checks", parameters }],
  });
  await stack.quiet();

  await stack.advance(RESET);
  await stack.quiet();
  expect(await agent.call("pr_status", pull.ref)).toMatchObject({ ready: false, ci: "pending" });
});

test("nothing is ready under branch rules that the spent REST budget has kept unread", async () => {
  const repo = await stack.createRepo();
  const agent = await stack.agent("alice");
  stack.sandbox.spendBudget("acme", "core");
  const pull = await repo.openPull();
  await pull.check("test", "success");
  await stack.quiet();

  const status = () => agent.call("pr_status", pull.ref);
  expect(await status()).toMatchObject({ ready: false, blockers: [{ code: "rules-unknown" }] });

  await stack.advance(RESET);
  await stack.quiet();
  expect(await status()).toMatchObject({ ready: true });
});
