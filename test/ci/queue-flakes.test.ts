import { afterAll, expect, test } from "vitest";
import { QueueScene } from "../merge/queue-scene.ts";
import { startStack } from "../support/stack.ts";
import { Actions, assertion, PASSING, registryDown, reset } from "./ci-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

const actions = new Actions(stack);
const scene = await QueueScene.create(stack);
const repo = scene.repo.name;
await actions.flake(await scene.repo.openPull());

async function batched() {
  const pulls = await scene.green(1);
  await scene.enqueue(pulls);
  await scene.told();

  const [batch] = await scene.batches();
  return { pulls, run: actions.start(batch.pull) };
}

test.for([
  ["a known flake", reset],
  ["an infrastructure fault", registryDown],
])("%s on a batch is re-run once the run has ended, and nobody is blamed", async ([, outcome]) => {
  const { pulls, run } = await batched();
  await actions.report(run, { build: {}, test: outcome() });
  expect(await actions.attempt(repo, run)).toBe(1);

  await actions.finish(run, { build: PASSING });
  expect([await actions.attempt(repo, run), await scene.merged(pulls)]).toEqual([2, [false]]);

  await actions.finish(run, { test: PASSING });
  expect(await scene.told()).toEqual([expect.stringContaining("Merged by alice")]);
});

test("a batch that fails again, or in another way, is its member's fault", async () => {
  const twice = await batched();
  await actions.finish(twice.run, { test: reset() });
  await actions.finish(twice.run, { test: reset() });
  expect(await scene.told()).toEqual([expect.stringContaining('"test" failed when it was tested')]);

  await actions.play({ repo, headSha: await scene.repo.push({ "a.txt": "1\n" }) }, { test: PASSING }, "push");
  const real = await batched();
  await actions.report(real.run, { build: {}, test: assertion() });
  expect(await scene.told()).toEqual([expect.stringContaining('"test" failed when it was tested')]);
  expect([await actions.attempt(repo, twice.run), await actions.attempt(repo, real.run)]).toEqual([2, 1]);
});
