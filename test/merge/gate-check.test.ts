import { afterAll, afterEach, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { blocker, Scene } from "../review/scene.ts";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { GATE, gateOn, gateWrites, ONE_APPROVAL, requiringGate } from "./gate-check-scene.ts";
import { MINUTE, QueueScene } from "./queue-scene.ts";

const SWEEP = MINUTE + 1000;
const policy = { gateCheck: true, ciGraceSeconds: 0 };

const stack = await startStack();
afterAll(() => stack.close());
// Each test starts with the minute's share of requests unspent, so that no write is put off.
beforeEach(() => stack.advance(MINUTE + 5000));
afterEach(() => stack.faults());

const stateOf = async (pull) => (await gateOn(stack, pull))?.state;
const statesOf = (pulls) => Promise.all(pulls.map(stateOf));
const setPolicy = (repo, values) => repo.push({ ".github/pullwire.yml": stringify(values) });

async function openGreen(repo, on = stack) {
  const pull = await repo.openPull();
  await pull.check("test", "success");
  await on.quiet();

  return pull;
}

/** The pull requests that are read because of `act`, or by the sweep after it. */
async function readsFor(act, on = stack) {
  await on.advance(SWEEP);
  await on.quiet();
  await on.clearRequests();
  const logged = on.logs.length;

  await act();
  await on.quiet();
  await on.advance(SWEEP);
  return on.logs.slice(logged).flatMap(({ event, pr }) => (event === "read" ? pr : []));
}

const headers = await personHeaders(stack, "alice");
const api = (path, body) =>
  fetch(`${stack.url}/api/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
const freeze = (body) => api("freeze", body);
const unfreeze = (body) => api("unfreeze", body);

test("a pull request that nobody watches takes two writes from opened to green, and the button waits for them", async () => {
  const scene = await QueueScene.create(stack, { policy, rules: [requiringGate()] });
  await stack.clearRequests();
  const pull = await scene.repo.openPull();
  for (const name of ["lint", "test"]) await pull.check(name, "in_progress");
  await pull.check("test", "success");
  await stack.quiet();

  expect(await gateOn(stack, pull)).toMatchObject({
    state: "pending",
    title: "CI has not finished",
    url: `${stack.url}/pull/${pull.repo}/1`,
  });
  await expect(pull.as(stack.bob).merge()).rejects.toThrow(GATE);

  await pull.check("lint", "success");
  await stack.quiet();
  await pull.as(stack.bob).merge();
  await stack.quiet();
  expect(await gateWrites(stack)).toEqual(["POST", "PATCH"]);
});

test("a head is judged once its grace is over, with nobody asking", async () => {
  const pull = await openGreen(await stack.createRepo({ policy: { gateCheck: true } }));
  expect(await stateOf(pull)).toBe("pending");

  await stack.advance(SWEEP);
  await stack.quiet();
  expect(await stateOf(pull)).toBe("success");
});

test("a hold, a re-run and a new head each take the pass away", async () => {
  const pull = await openGreen(await stack.createRepo({ policy }));
  const agent = await stack.agent("alice");
  const steps = [
    [() => pull.addLabel("hold"), "failure"],
    [() => pull.removeLabel("hold"), "success"],
    [() => pull.check("test", "in_progress"), "pending"],
    [() => pull.check("test", "success"), "success"],
    [() => agent.call("pr_monitor", { action: "unmark_ready", ...pull.ref }), "failure"],
    [() => pull.push({ "more.txt": "More\n" }), "pending"],
  ];

  for (const [act, state] of steps) {
    await act();
    await stack.quiet();
    expect(await stateOf(pull), String(act)).toBe(state);
  }
});

test("an agent's blocking finding turns it red, and that agent's approval green", async () => {
  const scene = await Scene.open(stack, { policy });
  const rules = [ONE_APPROVAL];
  const conditions = { ref_name: { include: ["~DEFAULT_BRANCH"] } };
  await stack.alice.rest(`POST /repos/${scene.pull.repo}/rulesets`, {
    name: "a",
    enforcement: "active",
    conditions,
    rules,
  });
  const reviewer = await scene.reviewer("bob", "pi");

  await scene.review(reviewer, "request-changes", [blocker("nan", { title: "@carol <img src=x>" })]);
  await stack.quiet();
  const { state, summary } = await gateOn(stack, scene.pull);
  expect(state).toBe("failure");
  expect(summary).toContain("1 blocking finding from bob/pi. **Who must act:** alice.");
  expect(summary).not.toMatch(/@carol|<img/);

  await scene.answerFeedback();
  await scene.fix("let total = 0;");
  await scene.review(reviewer, "approve", [{ id: "nan", status: "resolved" }]);
  await stack.quiet();
  expect(await gateOn(stack, scene.pull)).toMatchObject({ state: "success", title: "Nothing stands in the way" });
});

test("what the policy requires binds it: an agent's review, and a person's own approval", async () => {
  const scene = await Scene.open(stack, {
    policy: { ...policy, require: { agentReviews: 1, humanApproval: ["src/**"] } },
  });
  const shown = () => stack.quiet().then(() => gateOn(stack, scene.pull));
  expect(await shown()).toMatchObject({ state: "pending", title: expect.stringContaining("(and 1 more)") });

  await scene.review(await scene.reviewer("bob"), "approve");
  expect(await shown()).toMatchObject({
    state: "pending",
    summary: expect.stringMatching(/`src\/cart.ts`.*Who must act:\*\* alice, by asking for a review/),
  });

  await scene.pull.as(stack.carol).review("APPROVE");
  expect((await shown()).state).toBe("success");
});

test("Re-run has it judged again", async () => {
  const pull = await openGreen(await stack.createRepo({ policy }));
  await stack.faults({ dropWebhooks: 1 });
  await pull.addLabel("hold");
  await stack.settle();

  const repository = await stack.alice.rest(`GET /repos/${pull.repo}`);
  const { check_runs } = await stack.alice.rest(`GET /repos/${pull.repo}/commits/${pull.headSha}/check-runs`, {
    check_name: GATE,
  });
  await stack.deliver("check_run", { action: "rerequested", repository, check_run: check_runs[0] });
  await stack.settle();
  expect(await stateOf(pull)).toBe("failure");
});

describe("with several open", async () => {
  const repo = await stack.createRepo({ policy: { ciGraceSeconds: 0 } });
  const pulls = [await openGreen(repo), await openGreen(repo), await openGreen(repo)];
  const target = repo.name;

  test("turning it on judges each as it is now, and not as it was last read", async () => {
    expect(await statesOf(pulls)).toEqual([undefined, undefined, undefined]);
    await stack.faults({ dropWebhooks: 1 });
    await pulls[0].addLabel("hold");
    await stack.settle();
    await stack.faults();
    await stack.clearRequests();

    await setPolicy(repo, policy);
    await stack.quiet();
    expect(await statesOf(pulls)).toEqual(["failure", "success", "success"]);
    expect(await gateWrites(stack)).toHaveLength(3);
    await pulls[0].removeLabel("hold");
  });

  test("a push to the base writes nothing", async () => {
    expect(await readsFor(() => repo.push({ "moved.txt": "Moved\n" }))).toEqual([]);
    expect(await gateWrites(stack)).toEqual([]);
  });

  test("a freeze takes one write for each, and neither its webhooks nor the sweep cause a read", async () => {
    expect(await readsFor(() => freeze({ target, reason: "release" }))).toEqual([]);
    expect(await gateOn(stack, pulls[0])).toMatchObject({
      state: "failure",
      title: expect.stringContaining("release"),
    });
    expect(await gateWrites(stack)).toEqual(["PATCH", "PATCH", "PATCH"]);

    expect(await readsFor(() => unfreeze({ target }))).toEqual([]);
    expect(await statesOf(pulls)).toEqual(["success", "success", "success"]);
  });

  test("a freeze is accepted while GitHub is down, and the checks follow when it is back", async () => {
    await stack.faults({ failRequests: 1 });
    expect((await freeze({ target, reason: "outage" })).status).toBe(200);
    for (let minute = 0; minute < 3; minute++) await stack.advance(SWEEP);
    await stack.restart();

    await stack.faults();
    await stack.advance(SWEEP);
    await stack.quiet();
    expect(await statesOf(pulls)).toEqual(["failure", "failure", "failure"]);
    await unfreeze({ target });
    await stack.quiet();
  });

  test("while nothing can be read, an announced change and a freeze still take the pass away", async () => {
    await stack.faults({ failMatching: ["/graphql"] });
    await pulls[0].addLabel("hold");
    await stack.advance(2000);
    await stack.advance(6000);
    expect(await statesOf(pulls)).toEqual(["pending", "success", "success"]);

    await freeze({ target, reason: "blind" });
    await stack.advance(1000);
    expect(await statesOf(pulls)).toEqual(["failure", "failure", "failure"]);

    await stack.faults();
    await unfreeze({ target });
    await stack.advance(SWEEP);
    await stack.quiet();
    expect(await statesOf(pulls)).toEqual(["failure", "success", "success"]);
  });

  test("turning it off leaves neither a pass nor a failure, and no new head gets one", async () => {
    await setPolicy(repo, { ciGraceSeconds: 0 });
    await stack.quiet();

    expect(await statesOf([...pulls, await openGreen(repo)])).toEqual(["neutral", "neutral", "neutral", undefined]);
  });
});

test("a write whose answer is lost is found, and not made again", async () => {
  const repo = await stack.createRepo({ policy });
  await stack.clearRequests();
  await stack.faults({ loseResponses: 1 });
  const pull = await repo.openPull({ draft: true });
  await pull.check("test", "success");
  await stack.quiet();
  await stack.faults();
  await stack.advance(SWEEP);

  const { check_runs: runs } = await stack.alice.rest(`GET /repos/${repo.name}/commits/${pull.headSha}/check-runs`, {
    check_name: GATE,
    filter: "all",
  });
  expect(runs.at(0).output.title).toBe("It is a draft");
  expect(runs.filter(({ status }) => status !== "completed")).toHaveLength(1);
});

test("another's check of that name is no CI, and does not stand in for ours", async () => {
  const pull = await (await stack.createRepo({ policy })).openPull();
  await pull.check(GATE, "success");
  await pull.status(GATE, "success");
  await stack.quiet();

  expect(await (await stack.agent("alice")).call("pr_status", pull.ref)).toMatchObject({ ci: "none" });
  expect(await gateOn(stack, pull)).toMatchObject({ state: "failure", title: expect.stringContaining("No check") });
});

test("an App without the permission goes on working, says why, and posts once it is granted", async () => {
  const grant = async (checks) => {
    stack.sandbox.setPermissions({ checks });
    const { owner } = await stack.alice.rest("GET /repos/acme/widgets");
    await stack.deliver("installation", { action: "new_permissions_accepted", installation: { target_id: owner.id } });
    await stack.quiet();
  };
  onTestFinished(() => grant("write"));
  await grant("read");

  const scene = await QueueScene.create(stack, { policy });
  await stack.quiet();
  await stack.clearRequests();
  // Writes that are due together go out together, so the first is refused before there is a second.
  const other = await openGreen(scene.repo);
  const [trivial] = await scene.green([{ "docs/a.md": "A\n" }]);
  expect(await scene.agent.call("pr_expedite", { ...trivial.ref, autonomy: "auto" })).toMatchObject({
    status: "merged",
  });
  await stack.advance(SWEEP);
  expect(await gateWrites(stack)).toHaveLength(1);

  const findings = async (path) => (await (await api(path)).json()).findings.filter(({ status }) => status !== "ok");
  const lacks = expect.stringContaining("Checks (write)");
  expect(await findings("doctor")).toContainEqual(expect.objectContaining({ status: "warn", detail: lacks }));
  expect(await findings(`doctor/repository?repo=${scene.repo.name}`)).toMatchObject([
    { check: "gate check", status: "fail", detail: lacks },
  ]);

  await grant("write");
  expect(await stateOf(other)).toBe("success");
});

test("without an App it is a commit status, which is put right when someone forges a pass", async () => {
  const own = await startStack({ mode: "token" });
  onTestFinished(() => own.close());
  const scene = await QueueScene.create(own, { policy, rules: [requiringGate()] });
  const pull = await scene.repo.openPull({ files: { "docs/a.md": "A\n" } });
  await pull.check("test", "success");
  const status = async () => (await scene.rest("GET", `commits/${pull.headSha}/status`)).statuses[0];

  expect(await readsFor(() => pull.addLabel("hold 🐛"), own)).toEqual([pull.number]);
  expect(await status()).toMatchObject({
    context: GATE,
    state: "failure",
    target_url: `${own.url}/pull/${pull.repo}/1`,
  });

  for (const dropWebhooks of [0, 1]) {
    await own.faults({ dropWebhooks });
    await pull.status(GATE, "success");
    await own.settle();
    if (dropWebhooks) await own.advance(SWEEP);
    expect((await status()).state).toBe("failure");
  }

  await pull.removeLabel("hold 🐛");
  expect(await scene.agent.call("pr_expedite", { ...pull.ref, autonomy: "auto" })).toMatchObject({ status: "merged" });
});
