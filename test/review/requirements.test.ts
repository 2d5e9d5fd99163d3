import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { codes, Scene, source } from "./scene.ts";

const READY = "ready-for-human-review";

const stack = await startStack();
afterAll(() => stack.close());

const base = { ciGraceSeconds: 0, autoMerge: true, announceOnStart: false };

/** What the gate holds against it, apart from its not being a trivial change. */
async function refusals(scene) {
  await stack.quiet();
  const all = codes(await scene.call(scene.author, "pr_expedite"));

  return all.filter((code) => !["not-trivial", "too-many-files", "too-many-lines", "truncated"].includes(code));
}

test("the policy's JSON Schema is served without a sign-in", async () => {
  const response = await fetch(`${stack.url}/policy.schema.json`);

  expect((await response.json()).properties.require.properties).toHaveProperty("humanApproval");
});

test("the gate's check waits for both requirements", async () => {
  const scene = await Scene.open(stack, {
    policy: { ...base, gateCheck: true, require: { agentReviews: 1, humanApproval: ["src/**"] } },
  });
  const check = async () => {
    await stack.quiet();
    const { check_runs: runs } = await scene.get(`commits/${scene.pull.headSha}/check-runs`);
    return runs.find(({ name }) => name === "pullwire/gate");
  };

  expect(await check()).toMatchObject({
    conclusion: null,
    output: { summary: expect.stringMatching(/1 agent.*A person/s) },
  });
  await scene.review(await scene.reviewer("bob"), "approve");
  expect((await check()).conclusion).toBe(null);
  await scene.pull.as(stack.carol).review("APPROVE");
  expect((await check()).conclusion).toBe("success");
});

test("agentReviews binds the label and the gate, whatever mark_ready or a person says", async () => {
  const scene = await Scene.open(stack, {
    policy: { ...base, require: { agentReviews: 2 }, knownAgentLogins: ["carol"] },
  });
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await scene.call(scene.author, "pr_monitor", { action: "mark_ready" });
  await scene.pull.as(stack.bob).review("APPROVE");

  expect([await refusals(scene), await scene.pull.labels()]).toEqual([["agent-reviews"], []]);
  expect(await scene.call(scene.author, "pr_status")).toMatchObject({
    next: expect.stringMatching(/pr_request_review/),
  });

  await scene.selfReview();
  await scene.review(await scene.reviewer("alice", "second"), "approve");
  expect(await refusals(scene)).toEqual(["agent-reviews"]);

  await scene.pull.as(stack.carol).review("APPROVE");
  expect([await refusals(scene), await scene.pull.labels()]).toEqual([[], [READY]]);
});

test("no agent's approval of its own work is an agent review", async () => {
  const scene = await Scene.open(stack, { policy: { ...base, require: { agentReviews: 1 } } });
  await scene.pull.as(stack.bob).push(source("let total = 0;"));
  await scene.pull.check("test", "success");
  await stack.settle();

  await scene.review(scene.author, "approve");
  await scene.review(await scene.reviewer("bob"), "approve");
  expect(await refusals(scene)).toEqual(["agent-reviews"]);

  await scene.review(await scene.reviewer("carol"), "approve");
  expect(await refusals(scene)).toEqual([]);
});

test("nor is a known agent's approval on GitHub of its own commits", async () => {
  const policy = { ...base, require: { agentReviews: 1 }, knownAgentLogins: ["carol"] };
  const scene = await Scene.open(stack, { policy });
  await scene.pull.as(stack.carol).push(source("let total = 0;"));
  await scene.pull.check("test", "success");
  await scene.pull.as(stack.carol).review("APPROVE");

  expect(await refusals(scene)).toEqual(["agent-reviews"]);
});

test("humanApproval takes a person: not their agent, and not a known agent's login", async () => {
  const policy = { ...base, require: { humanApproval: ["src/**"] }, knownAgentLogins: ["carol"] };
  const scene = await Scene.open(stack, { policy });
  const bob = await scene.reviewer("bob");
  await scene.review(bob, "approve");
  await scene.pull.as(stack.carol).review("APPROVE");

  // The agent's review stays an agent's even without its hidden id.
  const [{ id }] = await scene.reviews();
  await stack.bob.rest(`PUT /repos/${scene.pull.repo}/pulls/${scene.pull.number}/reviews/${id}`, { body: "Fine" });

  await scene.call(scene.author, "pr_monitor", { action: "start", autoMerge: true });
  expect((await scene.author.next(/not merged automatically/)).text).toContain('it changes "src/cart.ts"');
  expect([await refusals(scene), await scene.blockers()]).toEqual([["human-approval"], []]);

  await scene.pull.as(stack.bob).review("APPROVE");
  await stack.quiet();
  expect((await scene.get("pulls/#")).merged).toBe(true);
});

test("a person's approval outlasts their agent's, and they are called back when the diff changes", async () => {
  const scene = await Scene.open(stack, { policy: { ...base, require: { humanApproval: ["src/**"] } } });
  await scene.pull.as(stack.bob).review("APPROVE");
  await scene.review(await scene.reviewer("bob"), "approve");
  expect(await refusals(scene)).toEqual([]);

  await scene.fix("let total = 0;");
  expect([await scene.blockers(), await refusals(scene)]).toEqual([
    ["approval-lost"],
    expect.arrayContaining(["human-approval"]),
  ]);
  expect(await scene.requested()).toEqual(["bob"]);
});

test("a file counts under both its names, among more files than one comparison lists, and by the present policy", async () => {
  const policy = (glob) => ({ ...base, require: { humanApproval: [glob] } });
  const repo = await stack.createRepo({ policy: policy("auth/**"), files: { "auth/login.ts": "export {};\n" } });
  const author = await stack.agent("alice");
  const open = async (files) => {
    const pull = await repo.openPull({ files });
    await pull.check("test", "success");
    return new Scene(stack, pull, author);
  };

  const many = Object.fromEntries(Array.from({ length: 310 }, (_, at) => [`a/${at}.ts`, `${at}\n`]));
  const renaming = await open({ "auth/login.ts": null, "lib/login.ts": "export {};\n" });
  const large = await open({ ...many, "auth/new.ts": "new\n" });
  const other = await open({ "docs/a.md": "Hello\n" });
  const all = async () => [await refusals(renaming), await refusals(large), await refusals(other)];
  expect(await all()).toEqual([["human-approval"], ["human-approval"], []]);

  await repo.push({ ".github/pullwire.yml": JSON.stringify(policy("*.md")) });
  expect(await all()).toEqual([[], [], ["human-approval"]]);
});

test("a push to a long-lived base has no pull request's files read again", async () => {
  const repo = await stack.createRepo({ policy: { ...base, require: { humanApproval: ["src/**"] } } });
  const release = await repo.openPull({ branch: "develop" });
  const pull = await repo.openPull({ base: "develop" });
  await (await stack.agent("alice")).call("pr_monitor", { action: "start", ...pull.ref });
  await stack.quiet();

  await stack.clearRequests();
  await release.push({ "moved.txt": "moved\n" });
  await stack.quiet();
  expect((await stack.requests()).filter(({ path }) => path.endsWith(pull.headSha))).toEqual([]);
});

test("nothing merges, and no agent is woken, while the changed files cannot be read", async () => {
  const scene = await Scene.open(stack, { policy: { ...base, require: { humanApproval: ["auth/**"] } } });
  await stack.faults({ failMatching: [`${scene.pull.repo}/compare/`] });
  await scene.call(scene.author, "pr_monitor", { action: "start", autoMerge: true });
  await stack.quiet();
  expect([(await scene.get("pulls/#")).merged, await scene.kinds(scene.author)]).toEqual([false, []]);

  await stack.faults();
  await stack.advance(60_000);
  await stack.quiet();
  expect((await scene.get("pulls/#")).merged).toBe(true);
});
