import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { Actions, assertion, MINUTE, PASSING, reset } from "./ci-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const actions = new Actions(stack);

async function brokenBase() {
  const repo = await stack.createRepo({ policy: { announceOnStart: false, autoMerge: true, ciGraceSeconds: 0 } });
  const push = async (text: string) => ({ repo: repo.name, headSha: await repo.push({ "base.txt": text }) });
  const baseRun = await actions.play(await push("broken\n"), { test: assertion() }, "push");

  async function failingPull(outcome, options = {}) {
    const [pull, agent] = [await repo.openPull(), await stack.agent("alice")];
    const run = actions.start(pull);
    await agent.call("pr_monitor", { action: "start", ...pull.ref, ...options });
    await actions.finish(run, { test: outcome });

    const told = async () => (await agent.drain()).map(({ text }) => text);
    return { pull, run, told, status: () => agent.call("pr_status", pull.ref) };
  }

  return { repo, push, baseRun, failingPull };
}

test("the base's fault is told from another error by its log, is said once, and its recovery wakes the agent", async () => {
  const { push, failingPull } = await brokenBase();
  await stack.clearRequests();
  const [same, other] = [await failingPull(assertion()), await failingPull(reset())];

  expect(await same.status()).toMatchObject({
    blockers: [{ code: "ci-failing", detail: 'CI failed: "test" (also fails on the base, with the same error)' }],
    turn: { who: "ci" },
  });
  expect(await other.status()).toMatchObject({
    blockers: [{ detail: 'CI failed: "test" (the base fails it with another error)' }],
    turn: { who: "author" },
  });
  expect((await stack.requests()).filter(({ path }) => path.endsWith("/logs"))).toHaveLength(3);

  await actions.play(await push("still broken\n"), { test: assertion() }, "push");
  await stack.advance(31 * MINUTE);
  expect((await same.status()).turn.who).toBe("person");

  const mending = actions.start(await push("mended\n"), "push");
  await actions.report(mending, { test: {} });
  expect(await same.told()).toEqual([expect.stringContaining("also fails on the base")]);

  await actions.finish(mending, { test: PASSING });
  expect(await same.told()).toEqual([expect.stringContaining("The base is mended. Merge it in")]);
  expect(await other.told()).toEqual([expect.stringContaining("CI failed"), expect.stringContaining("has stalled")]);
});

test("the recovery is found though its webhook is lost", async () => {
  const { push, failingPull } = await brokenBase();
  const { told } = await failingPull(assertion());
  const mending = actions.start(await push("mended\n"), "push");
  await stack.quiet();
  await told();

  await stack.faults({ dropWebhooks: 1 });
  await actions.finish(mending, { test: PASSING });
  await stack.advance(2 * MINUTE);
  await stack.quiet();
  expect(await told()).toEqual([expect.stringContaining("The base is mended")]);
});

test("with auto-merge, a mended base is merged in, and the agent hears next of the merge", async () => {
  const { repo, push, failingPull } = await brokenBase();
  const { pull, told } = await failingPull(assertion(), { autoMerge: true });
  await told();

  await actions.play(await push("mended\n"), { test: PASSING }, "push");
  const updated = await stack.alice.pull(pull.number, repo.name);
  expect(updated.headSha).not.toBe(pull.headSha);

  await actions.play(updated, { test: PASSING });
  expect(await told()).toEqual([expect.stringContaining("Merged by alice")]);
});

test("where the base passes on the same commit, the failure was a flake, and is re-run", async () => {
  const { repo, baseRun, failingPull } = await brokenBase();
  const { run, told } = await failingPull(assertion());
  await told();

  await stack.alice.rest(`POST /repos/${repo.name}/actions/runs/${baseRun}/rerun-failed-jobs`);
  await actions.finish(baseRun, { test: PASSING });
  expect([await actions.attempt(repo.name, run), await told()]).toEqual([2, []]);
});

test("the base's failure is remembered while its next tip is tested, and not once that has passed", async () => {
  const { push, failingPull } = await brokenBase();
  await failingPull(assertion());
  const next = actions.start(await push("perhaps mended\n"), "push");
  await actions.report(next, { test: {} });

  expect((await (await failingPull(assertion())).status()).turn.who).toBe("ci");

  await actions.finish(next, { test: PASSING });
  expect((await (await failingPull(assertion())).status()).next).toContain("Fix the cause");
});
