import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const isMerged = async (pull) => (await stack.alice.rest(`GET /repos/${pull.repo}/pulls/${pull.number}`)).merged;
const requested = (matches) =>
  expect.poll(async () => (await stack.requests()).some(matches), { interval: 5, timeout: 15_000 }).toBe(true);

async function openPull(rules = []) {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0, autoMerge: true } });
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"] } };
  if (rules.length > 0)
    await stack.alice.rest(`POST /repos/${repo.name}/rulesets`, {
      name: "main",
      enforcement: "active",
      conditions,
      rules,
    });

  const pull = await repo.openPull({ files: { "docs/a.md": "Hello\n" } });
  return { repo, pull, agent: await stack.agent("alice", { toolsets: "all" }) };
}

/** Auto-merge is on and CI has just passed, with GitHub slow enough for a call to overtake each request. */
async function aboutToMerge() {
  const { repo, pull, agent } = await openPull();
  await pull.check("test", "in_progress");
  await agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
  await stack.quiet();
  await stack.clearRequests();
  await stack.faults({ latencyMs: 700 });
  await pull.check("test", "success");

  return { repo, pull, agent };
}

test.for([
  [{ action: "stop" }, { status: "stopped" }],
  [
    { action: "start", autoMerge: false },
    { autoMerge: false, reasons: [] },
  ],
])("%j during the gate's read stops the merge", async ([input, answer]) => {
  const { pull, agent } = await aboutToMerge();
  await requested(({ path }) => path.includes("/compare/"));

  expect(await agent.call("pr_monitor", { ...input, ...pull.ref })).toMatchObject(answer);
  await stack.faults();
  await stack.quiet();
  expect(await isMerged(pull)).toBe(false);
});

test("a stop after the merge request has left does not claim to have stopped it", async () => {
  const { pull, agent } = await aboutToMerge();
  await requested(({ method }) => method === "PUT");

  expect(await agent.call("pr_monitor", { action: "stop", ...pull.ref })).toMatchObject({
    status: "too-late",
    reasons: [{ code: "merge-sent" }],
  });
  await expect.poll(() => isMerged(pull), { timeout: 5000 }).toBe(true);
});

test("a push that overtakes a merge on the head's own CI freezes the repository and tells its maintainers", async () => {
  const { repo, pull } = await aboutToMerge();
  await requested(({ path }) => path.includes("/compare/"));
  await stack.faults({ latencyMs: 6000 });
  await requested(({ method }) => method === "PUT");

  await repo.push({ "src/untested.ts": "export {};\n" });
  await stack.faults();
  await stack.quiet();

  expect(await isMerged(pull)).toBe(true);
  expect(await stack.alice.rest(`GET /repos/${repo.name}/issues/${pull.number}/comments`)).toMatchObject([
    { body: expect.stringMatching(/@alice .*frozen/s) },
  ]);
});

test("an enterprise's rules about the repository itself do not stop a merge", async () => {
  const types = ["repository_delete", "repository_visibility", "repository_transfer"];
  const { pull, agent } = await openPull(types.map((type) => ({ type })));
  await pull.check("test", "success");

  expect((await agent.call("pr_expedite", { ...pull.ref, autonomy: "auto" })).status).toBe("merged");
});

async function approveAsAgent(pull, author) {
  const reviewer = await stack.agent("bob");
  await author.call("pr_request_review", { ...pull.ref, reviewers: ["bob"] });
  expect(await reviewer.call("review_claim", pull.ref)).toMatchObject({ status: "claimed" });
  await pull.check("test", "success");
  await stack.quiet();
  await reviewer.call("review_complete", {
    ...pull.ref,
    event: "approve",
    reviewedSha: pull.headSha,
    summary: "Fine.",
  });
}

const oneApproval = { type: "pull_request", parameters: { required_approving_review_count: 1 } };

test("github_pull merge is accepted right after an agent's approval", async () => {
  const { pull, agent } = await openPull([oneApproval]);
  await approveAsAgent(pull, agent);

  expect(await agent.call("github_pull", { action: "merge", ...pull.ref })).toMatchObject({ status: "opened" });
});

test("auto-merge follows an agent's approval, with no refusal", async () => {
  const { pull, agent } = await openPull([oneApproval]);
  await pull.check("test", "in_progress");
  await agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
  await approveAsAgent(pull, agent);

  await agent.next(/Merged by alice/);
  expect(agent.seen.filter(({ text }) => text.includes("not merged"))).toEqual([]);
});

test("pr_stabilize does not wake its caller", async () => {
  const { repo, pull, agent } = await openPull();
  await pull.check("test", "success");
  await agent.call("pr_monitor", { action: "start", ...pull.ref });
  await repo.push({ "other.txt": "1\n" });
  await stack.quiet();
  await agent.drain();

  expect((await agent.call("pr_stabilize", { ...pull.ref, force: true })).status).toBe("updated");
  await stack.advance(60_000);
  expect(await agent.drain()).toEqual([]);
});

test("pr_stabilize does not lift a hold", async () => {
  const { repo, pull, agent } = await openPull();
  await agent.call("pr_monitor", { action: "unmark_ready", ...pull.ref });
  await repo.push({ "other.txt": "1\n" });

  expect((await agent.call("pr_stabilize", { ...pull.ref, force: true })).status).toBe("updated");
  expect((await agent.call("pr_status", pull.ref)).blockers).toContainEqual(expect.objectContaining({ code: "held" }));
});
