import { afterAll, afterEach, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { MINUTE, QueueScene } from "./queue-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.advance(MINUTE + 5000));

const codes = (reasons) => reasons.map(({ code }) => code);
const work = { "src/work.ts": "export {};\n" };

/** One pull request from before a leak on main, and one from after it. */
async function leaked() {
  const scene = await QueueScene.create(stack);
  const [early] = await scene.green(1);
  const clean = (await scene.rest("GET", "git/ref/heads/main")).object.sha;
  const leak = await scene.repo.push({ "secret.env": "TOKEN=1\n" });
  const [late] = await scene.green([work]);

  const resetMain = async (sha) => {
    await scene.rest("PATCH", "git/refs/heads/main", { sha, force: true });
    await stack.quiet();
  };
  return { scene, early, late, clean, leak, resetMain };
}

test("auto-merge does not bring back what a force-push took from the base, and lands after the rebase", async () => {
  const { scene, late, clean, leak, resetMain } = await leaked();
  await resetMain(clean);

  await scene.agent.call("pr_monitor", { action: "start", ...late.ref, autoMerge: true });
  await stack.quiet();
  expect(await scene.merged([late])).toEqual([false]);
  expect(await scene.told()).toEqual([expect.stringContaining(`git rebase --onto origin/main ${leak}`)]);

  await late.rebase(work);
  await late.check("test", "success");
  await stack.quiet();
  expect(await scene.merged([late])).toEqual([true]);
  expect(await scene.paths()).not.toContain("secret.env");
});

test("of those in the queue, only one that has the dropped commits leaves", async () => {
  const { scene, early, late, clean, resetMain } = await leaked();
  await scene.enqueue([early, late]);
  await resetMain(clean);

  while ((await scene.batches()).length > 0) await scene.runCi();
  expect(await scene.merged([early, late])).toEqual([true, false]);
  expect(await scene.paths()).not.toContain("secret.env");
  expect(await scene.told()).toContainEqual(expect.stringContaining("force-push"));
});

test("a proposal names the dropped commits, until the base has them again", async () => {
  const { scene, late, clean, leak, resetMain } = await leaked();
  const proposed = async () => codes((await scene.agent.call("pr_expedite", late.ref)).reasons);

  await resetMain(clean);
  expect(await proposed()).toContain("contains-dropped");

  await resetMain(leak);
  expect(await proposed()).not.toContain("contains-dropped");
});

test("a head that was rebased onto a wholly new history lands", async () => {
  const { scene, late, clean, resetMain } = await leaked();
  const { tree } = await scene.rest("GET", `git/commits/${clean}`);
  const root = await scene.rest("POST", "git/commits", { message: "Start anew", tree: tree.sha, parents: [] });
  await resetMain(root.sha);

  await late.rebase(work);
  await late.check("test", "success");
  await scene.enqueue([late]);
  expect(await scene.merged([late])).toEqual([true]);
});
