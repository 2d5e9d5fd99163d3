import { afterAll, expect, test } from "vitest";
import { MINUTE, Scene } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";
import { TestRunner } from "./runner.ts";

const stack = await startStack();
afterAll(() => stack.close());

const WORKFLOW = "on: { workflow_dispatch: { inputs: { job: { required: true }, kind: {}, login: {} } } }\n";
const dispatches = [];
stack.sandbox.onEvent(
  ({ name, repo, payload }) => name === "workflow_dispatch" && dispatches.push({ repo, ...payload }),
);

async function withWorkflow(jobs = {}, text = WORKFLOW) {
  const policy = { debounceMinutes: 0, jobs: { workflow: "agents.yml", ...jobs } };
  const scene = await Scene.open(stack, { policy, files: { ".github/workflows/agents.yml": text } });
  const { repo } = scene.pull;
  const started = async () => {
    await stack.quiet();
    return dispatches.filter((dispatch) => dispatch.repo === repo);
  };

  return { scene, started, runner: await TestRunner.signIn(stack, `bob/ci-${repo.split("-")[1]}`, { repo }) };
}

test("with no runner, the workflow is dispatched on the default branch, once for each try", async () => {
  const { scene, started, runner } = await withWorkflow({ maxTries: 2 });
  await scene.request(["bob"]);

  const [{ ref, inputs }] = await started();
  expect({ ref, inputs }).toMatchObject({ ref: "refs/heads/main", inputs: { kind: "review", login: "bob" } });
  await stack.advance(30 * MINUTE);
  expect(await started()).toHaveLength(1);

  for (let tries = 0; tries < 2; tries++) {
    await runner.finish(await runner.take({ id: inputs.job }), { end: "failed" });
    await stack.advance(MINUTE);
  }
  expect(await started()).toHaveLength(2);
  expect((await runner.ask({ id: inputs.job })).passedOver[0].why).toContain("It is failed");
  expect((await runner.ask({ id: "1-1-1" })).passedOver[0].why).toContain("no such job");
});

test("a connected runner has two minutes before the workflow", async () => {
  const { scene, started, runner } = await withWorkflow();
  const socket = await runner.connect();
  await scene.request(["bob"]);

  await stack.advance(MINUTE);
  expect(await started()).toEqual([]);
  await stack.advance(MINUTE);
  expect(await started()).toHaveLength(1);
  socket.close();
});

test("a dispatch waits out an outage", async () => {
  const { scene, started } = await withWorkflow();
  await stack.faults({ failMatching: ["dispatches"] });
  await scene.request(["bob"]);
  await stack.advance(MINUTE);
  expect(await started().finally(() => stack.faults())).toEqual([]);

  await stack.advance(5 * MINUTE);
  expect(await started()).toHaveLength(1);
});

test("a workflow that GitHub refuses is named on the job, which a runner can still take", async () => {
  const { scene, runner } = await withWorkflow({}, "on: workflow_dispatch\n");
  await scene.request(["bob"]);

  expect((await runner.jobs())[0].detail).toMatch(/"agents.yml" could not be started.*Unexpected inputs/);
  await runner.take();
});

test("no workflow is dispatched for an outsider's comment, or past the day's cap", async () => {
  const { scene, started, runner } = await withWorkflow({ maxPerDay: 1 });
  await stack.alice.rest(`PUT /repos/${scene.pull.repo}/collaborators/mallory`, { permission: "pull" });
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await scene.pull.as(stack.mallory).comment("Please change it.");
  expect(await started()).toEqual([]);

  await scene.request(["bob", "carol"]);
  expect(await started()).toMatchObject([{ inputs: { kind: "review" } }]);
  expect(await runner.states()).toEqual(["capped", "waiting", "waiting"]);
});
