import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { Actions, assertion, failing, MINUTE, PASSING, registryDown, reset } from "./ci-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const actions = new Actions(stack);
const repo = await stack.createRepo({ policy: { announceOnStart: false, debounceMinutes: 0 } });
await actions.flake(await repo.openPull(), { test: reset(), all: failing() }, 10 * MINUTE);

async function monitored(project = repo) {
  const [pull, agent] = [await project.openPull(), await stack.agent("bob")];
  await agent.call("pr_monitor", { action: "start", ...pull.ref });

  const told = async () => (await agent.drain()).map(({ text }) => text);
  return { pull, agent, told, status: () => agent.call("pr_status", pull.ref) };
}

const reruns = async () => (await stack.requests()).filter(({ path }) => path.endsWith("/rerun-failed-jobs"));

test("a known flake is re-run once its run has ended, and nobody hears of it if it passes", async () => {
  const { pull, told, status } = await monitored();
  await stack.clearRequests();

  const run = actions.start(pull);
  await actions.report(run, { build: {}, "test (macos)": reset(), "test (linux)": { conclusion: "cancelled" } });
  expect(await reruns()).toEqual([]);
  expect(await status()).toMatchObject({ ready: false, ci: "pending", turn: { who: "ci" } });

  await stack.evict();
  await actions.finish(run, { build: PASSING, all: failing() });
  expect(await reruns()).toHaveLength(1);
  expect((await status()).blockers[0].detail).toContain('"test (macos)" (being re-run after a known flake)');
  expect(await told()).toEqual([]);

  await actions.finish(run, { "test (macos)": PASSING, "test (linux)": PASSING, all: PASSING });
  expect(await told()).toEqual([expect.stringMatching(/now ready\n- CI: passed\nReady/)]);
});

test("a flake that fails again is this change's, and is not re-run twice", async () => {
  const { pull, told } = await monitored();
  const run = await actions.play(pull, { test: reset() });
  await actions.finish(run, { test: reset() });

  expect(await told()).toEqual([expect.stringMatching(/CI failed: "test" \(again\).*Fix the cause/s)]);
  expect(await actions.attempt(repo.name, run)).toBe(2);
});

test("another error in a flaky job is reported, and not re-run", async () => {
  const { pull, told } = await monitored();
  const run = await actions.play(pull, { test: assertion() });

  expect(await told()).toEqual([expect.stringMatching(/CI failed: "test"\n.*Fix the cause/s)]);
  expect(await actions.attempt(repo.name, run)).toBe(1);
});

test("a flake beside a real failure is not re-run, and wakes nobody again", async () => {
  const { pull, told } = await monitored();
  const run = actions.start(pull);
  await actions.report(run, { lint: failing("a.js:1:1: error: no") });
  await actions.finish(run, { test: reset() });

  expect(await told()).toEqual([expect.stringContaining('CI failed: "lint"')]);
  expect(await actions.attempt(repo.name, run)).toBe(1);
});

test("a report that is held goes out when no log comes, and when the run does not end", async () => {
  const [noLog, endless] = [await monitored(), await monitored()];
  await actions.play(noLog.pull, { test: { conclusion: "failure" } });
  await actions.report(actions.start(endless.pull), { build: {}, test: reset() });

  await stack.advance(MINUTE / 2);
  expect(await noLog.told()).toEqual([expect.stringContaining('CI failed: "test"')]);
  expect(await endless.told()).toEqual([]);

  await stack.advance(30 * MINUTE);
  await stack.quiet();
  expect((await endless.told()).join()).toContain('CI failed: "test" (a known flake)');
});

test("an infrastructure fault is reported at once, re-run, and reported as such if it stays", async () => {
  const { pull, told } = await monitored();
  const run = await actions.play(pull, { install: registryDown() });
  expect(await told()).toEqual([expect.stringContaining('CI failed: "install"')]);
  expect(await actions.attempt(repo.name, run)).toBe(2);

  await actions.finish(run, { install: registryDown() });
  expect(await told()).toEqual([expect.stringMatching(/an infrastructure fault, again.*not the cause/s)]);
  expect(await actions.attempt(repo.name, run)).toBe(2);
});

test("a lost runner, which leaves no log, is an infrastructure fault", async () => {
  const { pull } = await monitored();
  const message = "The hosted runner lost communication with the server.";
  const annotations = [{ path: ".github", start_line: 1, end_line: 1, annotation_level: "failure", message }];

  const run = await actions.play(pull, { build: { conclusion: "failure", annotations } });
  expect(await actions.attempt(repo.name, run)).toBe(2);
});

test("a failure that proves flaky in another pull request is then re-run", async () => {
  const { pull } = await monitored();
  const timeout = () => failing(" FAIL  pay.test.js > pays", "Error: Test timed out in 5000ms.");
  const run = await actions.play(pull, { e2e: timeout() });
  expect(await actions.attempt(repo.name, run)).toBe(1);

  await actions.flake(await repo.openPull(), { e2e: timeout() }, MINUTE);
  expect(await actions.attempt(repo.name, run)).toBe(2);
});

test("nothing is re-run without a monitor, or for a deployment", async () => {
  const unmonitored = await actions.play(await repo.openPull(), { test: reset() });
  const { pull, told } = await monitored();
  const deployment = await actions.play(pull, { test: reset() }, "deployment");

  expect([await actions.attempt(repo.name, unmonitored), await actions.attempt(repo.name, deployment)]).toEqual([1, 1]);
  expect(await told()).toHaveLength(1);
});

test("further legs of a matrix wake the agent only where they fail in another way", async () => {
  const { pull, told } = await monitored();
  const run = actions.start(pull);
  await actions.report(run, { "unit (18)": assertion() });
  expect(await told()).toHaveLength(1);

  await actions.finish(run, { "unit (20)": assertion(), "unit (22)": { conclusion: "cancelled" } });
  await stack.advance(MINUTE);
  expect(await told()).toEqual([]);

  const other = await monitored();
  const second = actions.start(other.pull);
  await actions.report(second, { "unit (18)": assertion() });
  await actions.finish(second, { "unit (20)": reset() });
  expect(await other.told()).toEqual([expect.anything(), expect.stringContaining('- CI failed: "unit (20)"')]);
});

test("the dashboard ranks flaky checks and tests by the time that they cost", async () => {
  const { agent } = await monitored();
  const headers = { authorization: `Bearer ${agent.token}` };
  const { checks, tests } = await (
    await fetch(`${stack.url}/api/dashboard/flakes?repo=${repo.name}`, { headers })
  ).json();
  const minutes = (list) =>
    list.map(({ check, test, flakes, lostMs }) => [test ?? check, flakes, Math.floor(lostMs / MINUTE)]);

  expect(minutes(checks).filter(([name]) => name !== "all")).toEqual([
    ["test", 2, 10],
    ["e2e", 1, 1],
  ]);
  expect(minutes(tests)).toEqual([
    ["cart.test.js > loads", 2, 10],
    ["pay.test.js > pays", 1, 1],
  ]);
});

test("with autoRerun off, a known flake is reported at once and left alone", async () => {
  await repo.push({ ".github/pullwire.yml": "autoRerun: false\nannounceOnStart: false\n" });
  const { pull, told, status } = await monitored();
  const run = await actions.play(pull, { test: reset() });

  expect(await told()).toEqual([expect.stringContaining('CI failed: "test"')]);
  expect((await status()).blockers).toEqual([{ code: "ci-failing", detail: 'CI failed: "test" (a known flake)' }]);
  expect(await actions.attempt(repo.name, run)).toBe(1);
});

test("an agent re-runs a new flake with the default tools, and the next time nobody hears of it", async () => {
  const project = await stack.createRepo({ policy: { announceOnStart: false, debounceMinutes: 0 } });
  const [first, second] = [await monitored(project), await monitored(project)];
  const rerun = () => first.agent.call("pr_monitor", { action: "rerun", ...first.pull.ref });
  expect(await rerun()).toMatchObject({ status: "refused", reasons: [{ code: "not-failed" }] });

  const run = await actions.play(first.pull, { test: reset() });
  expect(await rerun()).toMatchObject({ status: "started", run, attempt: 2, next: expect.stringMatching(/^Wait/) });
  await actions.finish(run, { test: PASSING });

  const later = await actions.play(second.pull, { test: reset() });
  expect([await actions.attempt(project.name, later), await second.told()]).toEqual([2, []]);
});
