import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { codes, FAILING_LOG, playRun, type Result, stamped, WORKFLOW, withToolsets } from "./toolsets.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const alice = await withToolsets(stack, "alice");
const files = { "sum.js": "export const sum = () => 0;\n", ".github/workflows/ci.yml": WORKFLOW };
const { name: repo } = await stack.createRepo({ files });

const onGitHub = (path: string) => stack.bob.rest<Result[]>(`GET /repos/${repo}/${path}`);

async function checkout(branch: string) {
  const cwd = await mkdtemp(join(tmpdir(), "pullwire-checkout-"));
  onTestFinished(() => rm(cwd, { recursive: true }));

  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=alice", "-c", "user.email=alice@example.com"];
  const git = async (...args: string[]) =>
    (await promisify(execFile)("git", [...identity, ...args], { cwd, env })).stdout.trim();
  await git("clone", "-b", branch, `${stack.sandbox.url.replace("//", `//x:${stack.alice.token}@`)}/${repo}.git`, ".");

  const push = async (source: string) => {
    await writeFile(join(cwd, "sum.js"), source);
    await git("commit", "-am", "Work on sum");
    await git("push");
    return git("rev-parse", "HEAD");
  };
  return { git, push };
}

test("an agent goes from an issue to a merge, past a failing build, with only these tools and git", async () => {
  const bob = await withToolsets(stack, "bob");
  await bob.issue("create", { repo, title: "sum always gives 0", body: "It should add.", labels: ["bug"] });

  const { items } = await alice.issue("query", { repo, labels: ["bug"], text: "sum" });
  const issue = { repo, issue: items[0].number };
  expect((await alice.issue("get", issue)).untrusted).toEqual({ title: "sum always gives 0", body: "It should add." });

  const { branch } = await alice.issue("create_branch", issue);
  const { git, push } = await checkout(branch);
  const broken = await push("export const sum = (a, b) => a - b;\n");
  const { pr } = await alice.pull("create", {
    repo,
    head: branch,
    title: "Make sum add",
    body: `Fixes #${issue.issue}`,
  });

  const run = stack.sandbox.startRun({ repo, sha: broken, branch, workflow: "CI" });
  const { watchId } = await alice.watch("start", { repo, run });
  await stack.sandbox.reportJob(run, { name: "test", conclusion: "failure", log: FAILING_LOG });
  stack.sandbox.finishRun(run);
  expect(await alice.agent.next(/ended: failure/)).toMatchObject({ kind: "watch", ref: watchId });
  expect((await alice.build("log", { pr })).untrusted.log).toContain("expected -1 to be 3");
  expect(codes(await alice.pull("merge", { pr }))).toContain("ci-failing");

  const fixed = await push("export const sum = (a, b) => a + b;\n");
  await playRun(stack, { repo, sha: fixed, branch }, { conclusion: "success", log: stamped(["ok"]) });
  await stack.settle();

  const [change] = (await bob.pull("diff", { pr, since: broken })).items;
  expect(change.untrusted.patch).toContain("+export const sum = (a, b) => a + b;");
  expect((await bob.confirm(await bob.pull("approve", { pr, headSha: fixed }))).result.status).toBe("posted");

  const launch = await alice.pull("merge", { pr, headSha: fixed });
  expect([launch.status, launch.reasons]).toEqual(["opened", undefined]);
  expect((await alice.pull("get", { pr })).state).toBe("open");

  await stack.advance(60_000);
  expect((await alice.confirm(launch)).result.status).toBe("merged");

  await git("fetch");
  expect(await git("show", "origin/main:sum.js")).toBe("export const sum = (a, b) => a + b;");
  expect((await alice.pull("merge", { pr })).status).toBe("merged");
});

test("the toolsets are off by default", async () => {
  const { tools } = await (await stack.agent("alice")).client.listTools();

  expect(tools.map(({ name }) => name).filter((name) => name.startsWith("github_"))).toEqual([]);
});

test("an argument of another action is refused with those that belong, and a misspelt one with the nearest", async () => {
  await expect(alice.issue("get", { repo, issue: 1, title: "x" })).rejects.toThrow(
    'get does not take "title". It takes repo, issue.',
  );
  await expect(alice.issue("create", { repo, titel: "x" })).rejects.toThrow('did you mean "title"?');
  await expect(alice.issue("delete", { repo })).rejects.toThrow("one of: query, get, comments");
  await expect(alice.issue("get", { repo, issue: 999 })).rejects.toThrow("has no issue 999");
});

test("a create or a comment makes one thing when its answer is lost, when it is repeated, and after a restart", async () => {
  const input = { repo, title: "Once", body: "Only once" };
  await stack.faults({ loseResponses: 1 });
  const [first, second] = await Promise.all([alice.issue("create", input), alice.issue("create", input)]);
  const comment = { issue: first.url, body: "Said once" };
  await alice.issue("comment", comment);

  await stack.faults();
  await stack.evict();
  expect(second.number).toBe(first.number);
  expect(await alice.issue("create", input)).toMatchObject({ status: "already-created", number: first.number });
  expect((await alice.issue("comment", comment)).status).toBe("already-commented");

  expect((await onGitHub("issues")).filter(({ title }) => title === "Once")).toHaveLength(1);
  expect((await alice.issue("comments", { issue: first.url })).items).toMatchObject([
    { untrusted: { body: "Said once" } },
  ]);
});

test("an edit changes what it names, and leaves the rest", async () => {
  await stack.bob.rest(`POST /repos/${repo}/milestones`, { title: "Spring" });
  const { url: issue } = await alice.issue("create", { repo, title: "Old", body: "Kept", labels: ["a", "b"] });

  const wish = { title: "New", labels: ["B", "c"], assignees: ["@bob", "@me"], milestone: "spring", state: "closed" };
  expect((await alice.issue("edit", { issue, ...wish })).status).toBe("edited");
  expect(await alice.issue("get", { issue })).toMatchObject({
    state: "closed",
    labels: ["b", "c"],
    assignees: ["bob", "alice"],
    milestone: "Spring",
    untrusted: { title: "New", body: "Kept" },
  });
  await expect(alice.issue("edit", { issue, milestone: "Winter" })).rejects.toThrow('It has: "Spring"');
});

test("an issue's hold label waits for the person too", async () => {
  const { url: issue } = await alice.issue("create", { repo, title: "Held", labels: ["hold"] });
  const launch = await alice.issue("edit", { issue, labels: [] });
  expect((await alice.issue("get", { issue })).labels).toEqual(["hold"]);

  await alice.confirm(launch);
  expect((await alice.issue("get", { issue })).labels).toBeUndefined();
});

test("a search stays in its repository, whatever its text says", async () => {
  await stack.bob.rest("POST /repos/acme/widgets/issues", { title: "needle" });
  await stack.bob.rest(`POST /repos/${repo}/issues`, { title: "needle here" });
  const limited = await withToolsets(stack, "bob", { repos: [repo] });

  expect((await limited.issue("query", { repo, text: "needle" })).total).toBe(1);
  for (const search of [{ text: "needle repo:acme/widgets" }, { labels: ['x" repo:acme/widgets "'] }]) {
    expect(await limited.issue("query", { repo, ...search })).toEqual({ total: 0, items: [] });
  }
});

test("comments are paged without a gap or a repeat", async () => {
  const { number: issue } = await alice.issue("create", { repo, title: "Long" });
  const written = Array.from({ length: 55 }, (_, index) => `${index} ${"x".repeat(600)}`);
  for (const body of written) await stack.bob.rest(`POST /repos/${repo}/issues/${issue}/comments`, { body });

  const read: string[] = [];
  for (let offset: number | undefined = 0; offset !== undefined; ) {
    const page: Result = await alice.issue("comments", { repo, issue, offset });
    read.push(...page.items.map(({ untrusted }: Result) => untrusted.body));
    offset = page.nextOffset;
  }
  expect(read).toEqual(written);
});

test("create_branch never moves a branch, and takes no name that leaves its route", async () => {
  const { url: issue } = await alice.issue("create", { repo, title: "Branch" });
  const { branch } = await alice.issue("create_branch", { issue });
  const sha = await stack.alice.branch(branch, repo).push({ "new.txt": "1\n" });

  expect(await alice.issue("create_branch", { issue })).toEqual({ status: "exists", branch, sha });
  await expect(alice.issue("create_branch", { issue, branch: "../tags/v1" })).rejects.toThrow("name of a branch");
});
