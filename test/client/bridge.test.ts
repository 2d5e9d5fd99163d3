import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { Laptop, MAIN } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const repo = await stack.createRepo();

/** An MCP host on that laptop, with what the bridge has pushed to it. */
async function host(laptop: Laptop, args: string[] = [], { name = "host", mode = "legacy" } = {}) {
  const client = new Client({ name, version: "1.0.0" }, { versionNegotiation: { mode } });
  const pushed: string[] = [];

  client.fallbackNotificationHandler = async ({ method, params }) => {
    if (method === "notifications/claude/channel") pushed.push(String(params?.content));
  };
  const bridge = { command: process.execPath, args: [MAIN, "mcp", ...args], cwd: laptop.project, env: laptop.env };
  await client.connect(new StdioClientTransport({ ...bridge, stderr: "ignore" }));
  onTestFinished(() => client.close());

  const call = async (name: string, input: Record<string, unknown> = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    if (isError) throw new Error(text);
    return JSON.parse(text);
  };
  const hears = (pattern: RegExp) => expect.poll(() => pushed.join("\n")).toMatch(pattern);

  return { client, pushed, call, hears };
}

async function author() {
  const [pull, agent] = await Promise.all([repo.openPull(), stack.agent("alice")]);
  const laptop = await Laptop.create(stack, agent.token);
  await laptop.checkOut(pull);

  return { pull, agent, laptop };
}

test("serves the remote tools to a host that speaks only the 2026 protocol", async () => {
  const { pull, agent, laptop } = await author();
  const { client, call } = await host(laptop, [], { mode: { pin: "2026-07-28" } });

  const [{ tools }, remote] = await Promise.all([client.listTools(), agent.client.listTools()]);
  expect(tools.map(({ name }) => name)).toEqual(remote.tools.map(({ name }) => name));
  expect(tools.flatMap(({ inputSchema }) => inputSchema.required)).not.toContain("pr");

  expect(await call("pr_status")).toMatchObject({ headSha: pull.headSha });
  await expect(call("pr_status", { headSah: "x" })).rejects.toThrow('did you mean "headSha"');
});

test("wakes Claude Code, though it would rather speak the 2026 protocol", async () => {
  const { laptop } = await author();
  const { call, hears } = await host(laptop, [], { name: "claude-code", mode: "auto" });

  await call("pr_monitor", { action: "start" });
  await hears(/PR Monitor/);
});

test("a call without pr is about the branch that is checked out now, and the pull request that it has now", async () => {
  const { pull, laptop } = await author();
  const other = await repo.openPull();
  const { call } = await host(laptop);
  expect(await call("pr_status")).toMatchObject({ pr: `${repo.name}#${pull.number}` });

  await laptop.git("switch", "--quiet", "--create", other.branch);
  expect(await call("pr_status")).toMatchObject({ pr: `${repo.name}#${other.number}` });

  await other.close();
  await stack.settle();
  await expect(call("pr_status")).rejects.toThrow(`no open pull request in ${repo.name} for the branch`);

  const opening = { title: "Try again", head: other.branch, base: "main" };
  const { number } = await stack.alice.rest(`POST /repos/${repo.name}/pulls`, opening);
  expect(await call("pr_status")).toMatchObject({ pr: `${repo.name}#${number}` });

  await stack.alice.rest(`POST /repos/${repo.name}/pulls`, { ...opening, base: pull.branch });
  await stack.settle();
  await expect(call("pr_status")).rejects.toThrow(/Both #\d+ and #\d+ are open.*Pass pr/);
});

test("the github tools default to the checkout too, by what each action is about", async () => {
  const { pull, laptop } = await author();
  const { call } = await host(laptop, ["--toolsets", "issue,pull,build,watch"]);

  const { number } = await call("github_issue", { action: "create", title: "Count the items" });
  for (const issue of [number, `${pull.repo}#${number}`]) {
    expect(JSON.stringify(await call("github_issue", { action: "get", issue }))).toContain("Count the items");
  }

  expect(await call("github_pull", { action: "get" })).toMatchObject({ headSha: pull.headSha });
  expect(await call("github_pull", { action: "query", head: pull.branch })).toMatchObject({ total: 1 });
  expect(await call("github_build", { action: "log" })).toMatchObject({ status: "no-failed-job" });
  expect(await call("github_build", { action: "query" })).toMatchObject({ items: [] });

  const { watchId } = await call("github_watch", { action: "start" });
  expect(await call("github_watch", { action: "stop", watchId })).toHaveProperty("status");
});

test("pushes each report once, to the conversation that started the monitor, across restarts", async () => {
  const { pull, agent, laptop } = await author();
  const other = await repo.openPull();
  const [mine, theirs] = await Promise.all([host(laptop), host(laptop)]);
  expect(mine.client.getServerCapabilities()?.experimental).toEqual({ "claude/channel": {} });

  await agent.call("pr_wait", { timeoutSeconds: 0 });
  await mine.call("pr_monitor", { action: "start" });
  await theirs.call("pr_monitor", { action: "start", pr: other.number });
  await Promise.all([mine.hears(/PR Monitor/), theirs.hears(/PR Monitor/)]);

  await stack.restart();
  await pull.check("lint", "failure");
  await mine.hears(/lint/);
  await other.check("types", "failure");
  await theirs.hears(/types/);
  expect([mine.pushed.length, theirs.pushed.length]).toEqual([2, 2]);

  await Promise.all([mine.client.close(), theirs.client.close()]);
  await pull.close();
  await agent.next(/closed/i);

  const resumed = await host(laptop);
  await resumed.hears(/closed/i);
  expect(resumed.pushed).toHaveLength(1);
});

test("goes on pushing reports after the repository is renamed", async () => {
  const renamed = await stack.createRepo();
  const [pull, agent] = await Promise.all([renamed.openPull(), stack.agent("alice")]);
  const { call, hears } = await host(await Laptop.create(stack, agent.token));
  await call("pr_monitor", { action: "start", ...pull.ref });

  await stack.alice.rest(`PATCH /repos/${renamed.name}`, { name: "sprockets" });
  await stack.settle();
  await stack.alice.rest(`PATCH /repos/acme/sprockets/pulls/${pull.number}`, { state: "closed" });
  await hears(/acme\/sprockets#/);
});

test("says that the server is away, and offers the tools when it is back", async () => {
  const { pull, laptop } = await author();
  const { client, call } = await host(laptop);
  const offered = new Promise((resolve) => client.setNotificationHandler("notifications/tools/list_changed", resolve));

  await stack.restart(async () => {
    await expect(call("pr_status")).rejects.toThrow(`Cannot reach Pullwire at ${stack.url}`);
    await expect(client.listTools()).rejects.toThrow(`Cannot reach Pullwire at ${stack.url}`);
  });
  await offered;
  expect(await call("pr_status")).toMatchObject({ headSha: pull.headSha });
});

test("takes up a login that is made while it runs", async () => {
  const [pull, laptop] = await Promise.all([repo.openPull(), Laptop.create(stack)]);
  const login = () => laptop.run(["login", stack.url, "--with-token"], { GITHUB_TOKEN: stack.alice.token });

  await login();
  const { call, hears } = await host(laptop);
  await call("pr_status", pull.ref);

  await login();
  await call("pr_monitor", { action: "start", ...pull.ref });
  await hears(/PR Monitor/);
});

test("takes a self-review only from a clean checkout of the reviewed commit, and pushes the verdict", async () => {
  const { pull, laptop } = await author();
  const { call, hears } = await host(laptop);
  const text = "A sentence that is long enough.";
  const review = { reviewedSha: pull.headSha, whatChanged: text, howVerified: text, whyReady: text };

  await laptop.git("worktree", "add", "--quiet", "--detach", "../clean");
  await writeFile(join(laptop.project, "forgotten.txt"), "");
  await expect(call("pr_self_review", review)).rejects.toThrow("uncommitted changes: forgotten.txt");

  const elsewhere = { ...review, pr: pull.url, workspace: "../clean" };
  expect(await call("pr_self_review", elsewhere)).toMatchObject({ status: "recorded" });

  await call("pr_request_review", { reviewers: ["carol"] });
  const carol = await stack.agent("carol");
  await carol.call("review_claim", pull.ref);
  await carol.call("review_complete", { ...pull.ref, event: "approve", summary: text, reviewedSha: pull.headSha });
  await hears(/carol/);
});

test("pushes a request for a review only on duty", async () => {
  const [pull, carol, bob] = await Promise.all([repo.openPull(), stack.agent("carol"), stack.agent("bob")]);
  const laptop = await Laptop.create(stack, bob.token);
  const [onDuty, offDuty] = await Promise.all([host(laptop, ["--duty"]), host(laptop)]);
  await onDuty.call("pr_status", pull.ref);

  await offDuty.call("pr_monitor", { action: "start", ...pull.ref, announceOnStart: false });
  await carol.call("review_create", { ...pull.ref, reviewers: ["bob"] });
  await onDuty.hears(new RegExp(`${pull.repo}#${pull.number}`));

  await pull.check("lint", "failure");
  await offDuty.hears(/lint/);
  expect(offDuty.pushed.filter((text) => !text.startsWith("[PR Monitor]"))).toEqual([]);
  expect(onDuty.pushed).toHaveLength(1);
});

test("pushes news of a claim to the conversation that made it, and to duty if none here did", async () => {
  const [carol, bob] = await Promise.all([stack.agent("carol"), stack.agent("bob")]);
  const [claimed, claimedElsewhere] = [await repo.openPull(), await repo.openPull()];
  for (const { ref } of [claimed, claimedElsewhere]) await carol.call("review_create", { ...ref, reviewers: ["bob"] });

  const laptop = await Laptop.create(stack, bob.token);
  const [onDuty, reviewing] = await Promise.all([host(laptop, ["--duty"]), host(laptop)]);
  await reviewing.call("review_claim", claimed.ref);
  await bob.call("review_claim", claimedElsewhere.ref);
  const moved = (pull) => new RegExp(`#${pull.number}\\b.*head has moved`);

  await claimed.push({ "b.js": "2\n" });
  await reviewing.hears(moved(claimed));
  await claimedElsewhere.push({ "c.js": "2\n" });
  await onDuty.hears(moved(claimedElsewhere));

  expect(onDuty.pushed.join("\n")).not.toMatch(moved(claimed));
  expect(reviewing.pushed).toHaveLength(1);
});
