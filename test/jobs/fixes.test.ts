import { afterAll, expect, test } from "vitest";
import { Actions, PASSING, reset } from "../ci/ci-scene.ts";
import { QueueScene } from "../merge/queue-scene.ts";
import { StackScene, sameLine } from "../merge/stack-scene.ts";
import { signIn as signInPerson } from "../notify/scene.ts";
import { MINUTE } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";
import { retry, TestRunner } from "./runner.ts";

const stack = await startStack();
afterAll(() => stack.close());

let serial = 0;

/** A pull request of alice's whose monitoring agent has gone, and a runner of the same login. */
async function abandoned({ policy = {}, login = "alice", start = {} } = {}) {
  const repo = await stack.createRepo({ policy: { debounceMinutes: 0, ...policy } });
  const pull = await repo.openPull();
  const author = await stack.agent(login, { scopes: ["read", "write", "merge"] });
  await author.call("pr_monitor", { action: "start", ...pull.ref, ...start });

  const signIn = (who: string, options = {}) =>
    TestRunner.signIn(stack, `${who}/runner-${++serial}`, { repo: repo.name, ...options });
  const pushFix = () => pull.push({ "fix.txt": `Fix ${++serial}\n` });
  return { repo, pull, author, signIn, pushFix, runner: await signIn(login) };
}

test("a failure is fixed by a runner of the monitor's login, and auto-merge goes on to merge it", async () => {
  const { pull, author, signIn, pushFix, runner } = await abandoned({
    policy: { autoMerge: true, ciGraceSeconds: 0 },
    start: { autoMerge: true },
  });
  await pull.check("test", "failure");
  await stack.quiet();
  expect((await (await signIn("bob")).ask()).assignment).toBeUndefined();

  const taken = await runner.take();
  expect(taken.job).toMatchObject({ kind: "fix", for: ["alice"], causes: [{ code: "ci-failing" }] });

  const agent = await runner.agentOf(taken);
  expect(await agent.call("github_build", { action: "log", ...pull.ref })).toMatchObject({ status: "no-log" });
  for (const action of ["start", "stop", "mark_ready"]) {
    await expect(agent.call("pr_monitor", { action, ...pull.ref })).rejects.toThrow("only these actions");
  }
  await expect(agent.call("review_claim", pull.ref)).rejects.toThrow("A fix job cannot use");

  await pushFix();
  expect((await runner.finish(taken)).outcome).toBe("done");
  await pull.check("test", "success");

  await author.next(/is being fixed by a job of alice\/runner/);
  await author.next(/Merged by alice/);
});

test("a push that no webhook has told of counts as the fix", async () => {
  const { pull, pushFix, runner } = await abandoned();
  await pull.check("test", "failure");
  const taken = await runner.take();

  await stack.faults({ dropWebhooks: 1 });
  await pushFix();
  await stack.settle().finally(() => stack.faults());

  expect((await runner.finish(taken, { end: "failed", detail: "It crashed." })).outcome).toBe("done");
});

test.each([
  ["the monitor's login, which is not the author's", "bob", {}],
  ["a runner that adopts it", "carol", { adopt: true }],
])("feedback is answered after the push by %s", async (_, login, options) => {
  const { pull, signIn, pushFix } = await abandoned({ login: "bob" });
  const runner = await signIn(login, options);
  await pull.check("test", "success");
  await pull.as(stack.carol).comment("Please rename it.");

  const taken = await runner.take();
  const agent = await runner.agentOf(taken);
  await pushFix();
  await pull.as(stack.carol).comment("And add a test.");
  await stack.quiet();
  expect(await runner.heartbeat(taken)).toEqual({ status: "running", headSha: pull.headSha });

  expect((await agent.call("pr_monitor", { action: "feedback", ...pull.ref })).items).toHaveLength(2);
  const replied = await agent.call("pr_monitor", { action: "reply", ...pull.ref, body: "Did both." });
  expect(replied).toMatchObject({ status: "replied", reasons: [] });

  await runner.finish(taken);
  expect(await runner.states()).toEqual(["done"]);
});

test("an answer alone does the job, and an agent that does nothing has failed", async () => {
  const { pull, runner } = await abandoned();
  await pull.check("test", "success");
  await pull.as(stack.bob).comment("Why this way?");

  expect(await runner.finish(await runner.take())).toMatchObject({ outcome: "failed", job: { state: "waiting" } });
  await stack.advance(3000);

  const taken = await runner.take();
  await (await runner.agentOf(taken)).call("pr_monitor", { action: "reply", ...pull.ref, body: "It is faster." });
  expect((await runner.heartbeat(taken)).status).toBe("running");
  expect((await runner.finish(taken)).outcome).toBe("done");
});

test("an agent that was waiting for the report has ten minutes before a runner", async () => {
  const { pull, author, runner } = await abandoned();
  await author.drain();

  const report = author.next(/CI failed/);
  await expect.poll(async () => JSON.stringify(await runner.api("/api/tokens"))).toContain('"connected":true');
  await pull.check("test", "failure");
  await report;

  await stack.advance(9 * MINUTE);
  expect(await runner.states()).toEqual(["live"]);
  await stack.advance(MINUTE);
  expect(await runner.states()).toEqual(["waiting"]);
});

test("an agent between two long waits is given a moment to start the next", async () => {
  const { pull, author, runner } = await abandoned();
  await author.drain();

  const waiting = author.call("pr_wait", { cursor: author.cursor, timeoutSeconds: 2 });
  await expect.poll(async () => JSON.stringify(await runner.api("/api/tokens"))).toContain('"connected":true');
  await stack.moveClocks(35_000);
  await waiting;
  await pull.check("test", "failure");
  expect(await runner.jobs()).toEqual([]);

  await stack.advance(10_000);
  expect(await runner.states()).toEqual(["waiting"]);
});

test("a conflict gets a fix, and is not stalled while an agent is at work on it", async () => {
  const { repo, pull, runner } = await abandoned({ policy: { stallMinutes: 0.5 } });
  const stalled = async () => (await runner.api(`/api/dashboard?repo=${repo.name}`)).pulls[0].stalled?.code;
  await pull.push({ "shared.txt": "Ours\n" });
  await repo.push({ "shared.txt": "Theirs\n" });

  const taken = await runner.take();
  expect(taken.job.causes).toMatchObject([{ code: "conflict" }]);
  await stack.advance(40_000);
  expect(await stalled()).toBeUndefined();

  await runner.finish(taken, { end: "handed-back" });
  await expect.poll(stalled).toBe("failure-ignored");
});

test("a fix is stopped when a re-run passes, and when its monitor is stopped", async () => {
  const { pull, author, runner } = await abandoned();
  await pull.check("test", "failure");
  const first = await runner.take();

  await pull.check("test", "success");
  await stack.quiet();
  expect(await runner.heartbeat(first)).toEqual({ status: "ended", detail: "Nothing is left to fix." });

  await pull.check("lint", "failure");
  await stack.advance(MINUTE);
  const second = await runner.take();
  await author.call("pr_monitor", { action: "stop", ...pull.ref });
  expect(await runner.heartbeat(second)).toEqual({ status: "ended", detail: "Its monitor has ended." });
  expect(await runner.states()).toEqual(["cancelled", "cancelled"]);
});

test("fixes that keep failing CI stop at the cap, until a person retries or pushes", async () => {
  const { pull, pushFix, runner } = await abandoned({ policy: { jobs: { maxFixes: 2 } } });
  const fixInVain = async (times: number) => {
    for (let fix = 0; fix < times; fix++) {
      const taken = await runner.take();
      await pushFix();
      await runner.finish(taken);
      await pull.check("test", "failure");
    }
    return (await runner.jobs())[0];
  };
  await pull.check("test", "failure");

  const capped = await fixInVain(2);
  expect(capped).toMatchObject({ state: "capped", needsPerson: true, detail: expect.stringContaining("2 fixes") });

  await retry(stack, capped);
  expect((await fixInVain(2)).state).toBe("capped");

  await pushFix();
  await pull.check("test", "failure");
  const jobs = await runner.jobs();
  expect([jobs[0].state, jobs.some(({ needsPerson }) => needsPerson)]).toEqual(["waiting", false]);
});

test("a job that has reached a cap calls the work's owner, until it is retried", async () => {
  const { pull, pushFix, runner } = await abandoned({ policy: { jobs: { maxFixes: 1 } } });
  const alice = await signInPerson(stack, "alice");
  await pull.check("test", "failure");
  const taken = await runner.take();
  await pushFix();
  await runner.finish(taken);
  await pull.check("test", "failure");

  const [capped] = await runner.jobs();
  expect(await alice.needs(pull.ref)).toMatchObject([{ kind: "job", job: { id: capped.id, kind: "fix" } }]);
  const comments = await stack.alice.rest(`GET /repos/${pull.repo}/issues/${pull.number}/comments`);
  expect(comments.map(({ body }) => body)).toEqual([expect.stringMatching(/@alice.*1 fix/s)]);

  await retry(stack, capped);
  expect(await alice.needs(pull.ref)).toEqual([]);
});

test("a comment of someone who cannot push starts no agent, unless the runner allows outsiders", async () => {
  const { repo, pull, runner } = await abandoned();
  await stack.alice.rest(`PUT /repos/${repo.name}/collaborators/mallory`, { permission: "pull" });
  await pull.check("test", "success");
  await pull.as(stack.mallory).comment("Please change it.");
  await stack.quiet();

  expect(await runner.ask()).toMatchObject({ passedOver: [{ why: expect.stringContaining("mallory cannot push") }] });
  expect((await runner.jobs())[0].detail).toContain("mallory cannot push");
  expect((await runner.take({ outsiders: true })).job.kind).toBe("fix");
});

test("while a job fixes it, only the job's own agent is told to push", async () => {
  const { repo, pull, author, runner } = await abandoned();
  await pull.check("test", "failure");
  const taken = await runner.take();
  const [own, adopter] = [await runner.agentOf(taken), await stack.agent("bob")];
  const steps = (agent) =>
    Promise.all(["pr_status", "pr_brief"].map(async (tool) => (await agent.call(tool, pull.ref)).next));

  const leave = "A job is fixing it. Leave that to it, and pull before you push.";
  const fix = expect.stringContaining("Fix the cause of the failure, and push.");
  expect(await Promise.all([author, adopter, own].map(steps))).toEqual([
    [leave, leave],
    [leave, leave],
    [fix, fix],
  ]);
  await stack.settle();
  expect((await adopter.call("pr_list", { repo: repo.name })).pulls).toMatchObject([{ runningJobs: ["fix"] }]);

  await runner.finish(taken, { end: "handed-back" });
  expect(await steps(author)).toEqual([fix, fix]);
});

test("a job's agent re-runs a flake that is not yet known, which ends its job", async () => {
  const { pull, runner } = await abandoned();
  const actions = new Actions(stack);
  const run = await actions.play(pull, { test: reset() });

  const agent = await runner.agentOf(await runner.take());
  expect(await agent.call("pr_monitor", { action: "rerun", ...pull.ref })).toMatchObject({ status: "started", run });
  await actions.finish(run, { test: PASSING });

  expect(await runner.states()).toEqual(["cancelled"]);
});

test("after an ejection, a job is told only what it can do, and a person that it was the queue's CI that failed", async () => {
  const queue = await QueueScene.create(stack);
  const [pull] = await queue.green([{ "breaks.txt": "new\n" }]);
  await queue.enqueue([pull]);
  while ((await queue.batches()).length > 0) await queue.runCi("breaks.txt");

  const runner = await TestRunner.signIn(stack, "alice/ejections", { repo: queue.repo.name });
  const taken = await runner.take();
  const { next } = await (await runner.agentOf(taken)).call("pr_brief", pull.ref);
  expect(next).toBe("Merge the base branch in, fix the cause, and push. End your turn once your job is done.");

  await runner.finish(taken, { end: "handed-back" });
  await stack.advance(16 * MINUTE);
  const alice = await signInPerson(stack, "alice");
  expect(await alice.needs(pull.ref)).toMatchObject([{ what: "CI failed in the merge queue, no fix pushed" }]);

  expect((await queue.status(pull)).next).toContain("pr_monitor start autoMerge");
  await queue.enqueue([pull]);
  expect(await queue.status(pull)).toMatchObject({ queue: { position: 1 } });
});

test("nobody is called in the pause between two tries, but once no runner takes the next", async () => {
  const { pull, runner } = await abandoned({ policy: { stallMinutes: 0.5 } });
  const alice = await signInPerson(stack, "alice");
  await pull.check("test", "failure");
  const taken = await runner.take();
  await stack.advance(40_000);

  await runner.finish(taken, { end: "failed", detail: "The agent died." });
  await stack.quiet();
  expect(await alice.needs(pull.ref)).toEqual([]);

  await stack.advance(MINUTE);
  expect(await alice.needs(pull.ref)).toMatchObject([{ kind: "stall" }]);
});

/** Two layers on one line. The agent that monitors the upper one has gone. */
async function abandonedLayer() {
  const scene = await StackScene.create(stack, sameLine(2));
  const [parent, child] = scene.layers;
  await scene.monitor([child], false);

  const runner = await TestRunner.signIn(stack, `alice/runner-${++serial}`, { repo: child.repo });
  return { parent, child, agent: scene.queue.agent, runner };
}

test("the conflict that a squashed parent leaves gets a job, whose agent is told to merge, since it may not rebase", async () => {
  const { parent, child, runner } = await abandonedLayer();
  await parent.merge();

  const agent = await runner.agentOf(await runner.take());
  expect(await agent.call("pr_brief", child.ref)).toMatchObject({
    conflicts: ["app.txt"],
    next: expect.stringMatching(/^Merge the base branch in/),
  });
});

test.for([
  ["rewritten", (parent) => parent.rebase({ "app.txt": "rewritten\n" }), "Conflict, no fix pushed"],
  ["closed", (parent) => parent.close(), "Rebase needed, none pushed"],
])("a layer whose parent is %s takes a rebase, so it gets no job, and calls a person", async ([, act, what]) => {
  const { parent, child, agent, runner } = await abandonedLayer();
  await act(parent);
  await stack.quiet();
  await agent.call("pr_brief", child.ref);
  await stack.advance(16 * MINUTE);

  expect(await runner.jobs()).toEqual([]);
  expect(await (await signInPerson(stack, "alice")).needs(child.ref)).toMatchObject([{ kind: "stall", what }]);
});
