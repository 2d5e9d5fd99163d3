import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, afterEach, expect, onTestFinished, test } from "vitest";
import { codes } from "../support/judged.ts";
import { startStack } from "../support/stack.ts";
import { ownFiles, StackScene, sameLine } from "./stack-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());
afterEach(() => stack.faults());

const commandIn = (text) => /`(git rebase --onto [^`]+)`/.exec(text)[1];

/** Runs shell commands in a new clone, on a branch. */
async function inClone(scene, branch, commands) {
  const cwd = await mkdtemp(join(tmpdir(), "pullwire-clone-"));
  onTestFinished(() => rm(cwd, { recursive: true }));

  const url = `${stack.sandbox.url.replace("//", `//alice:${stack.alice.token}@`)}/${scene.queue.repo.name}.git`;
  const setUp = `git clone -q -b ${branch} ${url} . && git config user.name alice && git config user.email alice@example.com`;
  await promisify(execFile)("sh", ["-ec", [setUp, ...commands].join("\n")], {
    cwd,
    env: { ...process.env, GIT_EDITOR: "true" },
  });
}

test("the status, the board and the page name the parent and the children", async () => {
  const scene = await StackScene.create(stack, ownFiles(3));
  const { agent, repo } = scene.queue;
  const get = async (path) =>
    (await fetch(stack.url + path, { headers: { authorization: `Bearer ${agent.token}` } })).json();
  await stack.quiet();

  const places = [{ children: [2] }, { parent: 1, children: [3] }, { parent: 2, children: [] }];
  const statuses = await Promise.all(scene.layers.map((pull) => scene.queue.status(pull)));
  expect(statuses.map((status) => status.stack)).toEqual(places);
  expect(statuses[1].next).toContain("stacked on #1");

  const { pulls } = await get(`/api/dashboard?repo=${repo.name}`);
  expect(pulls.sort((left, right) => left.number - right.number).map((row) => row.stack)).toEqual(places);
  expect((await get(`/api/dashboard/pulls/${repo.name}/2`)).stack).toEqual(places[1]);

  await scene.layers[2].close();
  await stack.quiet();
  expect((await scene.queue.status(scene.layers[1])).stack).toEqual({ parent: 1, children: [] });
});

test("without auto-merge a child is retargeted, its branch is left alone, and the command that it is given works", async () => {
  const scene = await StackScene.create(stack, sameLine(2));
  const [bottom, top] = scene.layers;
  await scene.monitor([top], false);
  await bottom.merge();
  await stack.quiet();

  const [report, ...others] = await scene.wakes();
  expect([commandIn(report), others]).toEqual([`git rebase --onto origin/main ${bottom.headSha} layer-2`, []]);
  expect(await scene.read(top)).toMatchObject({ base: { ref: "main" }, head: { sha: top.headSha } });

  await inClone(scene, top.branch, [commandIn(report), "git push -q --force-with-lease"]);
  await scene.runCi();
  expect(await scene.queue.status(top)).toMatchObject({ ready: true, blockers: [] });
  expect(await scene.read(top)).toMatchObject({ commits: 1 });
});

test("a question about a child that nobody watches changes nothing on GitHub", async () => {
  const scene = await StackScene.create(stack, ownFiles(2));
  const [bottom, top] = scene.layers;
  await scene.queue.status(top);
  await bottom.merge();
  await stack.quiet();

  expect(codes((await scene.queue.status(top)).blockers)).toEqual(["base-ended"]);
  expect((await scene.read(top)).base.ref).toBe(bottom.branch);
});

test("a real conflict wakes the agent once, and the stack lands after its rebase", async () => {
  const scene = await StackScene.create(stack, [{ "lib.txt": "1\n" }, { "lib.txt": "2\n", "app.txt": "child\n" }]);
  const [bottom, top] = scene.layers;
  await scene.queue.repo.push({ "app.txt": "main\n" });
  await scene.monitor();
  await scene.runCi();

  const [report, ...others] = await scene.wakes();
  expect(report).toContain('its own changes conflict with "main"');
  expect([commandIn(report), others]).toEqual([`git rebase --onto origin/main ${bottom.headSha} layer-2`, []]);
  expect([(await scene.read(top)).head.sha, await scene.queue.queueBranches()]).toEqual([top.headSha, []]);

  const resolve = "{ echo both > app.txt; git add app.txt; git rebase --continue; }";
  await inClone(scene, top.branch, [`${commandIn(report)} || ${resolve}`, "git push -q --force-with-lease"]);
  await scene.runCi();
  expect([await scene.merged(), await scene.text("app.txt"), await scene.wakes()]).toEqual([
    [true, true],
    "both\n",
    [],
  ]);
});

test("an agent that leaves the rebase to auto-merge is told if that meets a real conflict", async () => {
  const scene = await StackScene.create(stack, [{ "lib.txt": "1\n" }, { "lib.txt": "2\n", "app.txt": "child\n" }]);
  await scene.queue.repo.push({ "app.txt": "main\n" });
  await scene.monitor([scene.layers[1]], false);
  await scene.layers[0].merge();
  await stack.quiet();
  expect(await scene.wakes()).toEqual([expect.stringContaining("still has its old ones")]);

  await scene.monitor([scene.layers[1]]);
  expect((await scene.wakes()).at(-1)).toContain('its own changes conflict with "main"');
});

test("a parent that is closed tells the child's agent, and nothing is written", async () => {
  const scene = await StackScene.create(stack, ownFiles(2));
  const [bottom, top] = scene.layers;
  await scene.monitor([top]);
  await bottom.close();
  await stack.quiet();

  const [report] = await scene.wakes();
  expect(report).toContain("#1, which is closed");
  expect(commandIn(report)).toBe(`git rebase --onto origin/main ${bottom.headSha} layer-2`);
  expect(await scene.read(top)).toMatchObject({ base: { ref: bottom.branch }, head: { sha: top.headSha } });
});

test("a push to the parent tells nobody, and a rewrite tells the child's agent", async () => {
  const scene = await StackScene.create(stack, ownFiles(2));
  const [bottom, top] = scene.layers;
  const fork = bottom.headSha;
  await scene.monitor([top]);

  await stack.clearRequests();
  await bottom.push({ "more.txt": "more\n" });
  await stack.quiet();
  expect(await scene.wakes()).toEqual([]);
  expect((await stack.requests()).filter(({ path }) => path.includes("/compare/"))).toEqual([]);

  const rewrite = ["git reset -q --hard origin/main", "echo other > other.txt", "git add .", "git commit -qm New"];
  await inClone(scene, bottom.branch, [...rewrite, "git push -qf"]);
  await stack.quiet();
  const [report, ...others] = await scene.wakes();
  expect(report).toContain("#1 was rewritten");
  expect([commandIn(report), others]).toEqual([`git rebase --onto origin/layer-1 ${fork} layer-2`, []]);

  // Its agent does nothing, and what the parent dropped still does not land.
  await scene.monitor([bottom]);
  await scene.runCi();
  expect(await scene.merged()).toEqual([true, true]);
  expect((await scene.queue.paths()).filter((path) => path.startsWith("src/"))).toEqual(["src/layer-2.txt"]);
});

test("a change of base that follows no merge turns auto-merge off", async () => {
  const scene = await StackScene.create(stack, ownFiles(2));
  await scene.monitor([scene.layers[1]]);
  await scene.layers[1].update({ base: "main" });
  await scene.runCi();

  expect((await scene.wakes())[0]).toContain("its base branch was changed");
  expect(await scene.merged()).toEqual([false, false]);
});

test("a hold outlasts the restack", async () => {
  const scene = await StackScene.create(stack, sameLine(2));
  const [bottom, top] = scene.layers;
  await scene.monitor([top]);
  await scene.queue.agent.call("pr_monitor", { action: "unmark_ready", ...top.ref });
  await bottom.merge();
  await scene.runCi();

  expect([scene.runs, codes((await scene.queue.status(top)).blockers)]).toEqual([["layer-2"], ["held"]]);
});

test("auto-merge that is turned off in the middle of a restack leaves the branch as it is", async () => {
  const scene = await StackScene.create(stack, sameLine(2));
  const [bottom, top] = scene.layers;
  await scene.monitor([top]);

  await stack.faults({ latencyMs: 150 });
  await bottom.merge();
  await expect.poll(() => scene.queue.queueBranches(), { timeout: 15_000, interval: 20 }).toHaveLength(1);
  await scene.queue.agent.call("pr_monitor", { action: "stop", ...top.ref });
  await stack.quiet();

  expect([(await scene.read(top)).head.sha, await scene.queue.queueBranches()]).toEqual([top.headSha, []]);
});

test("a restack that GitHub keeps failing is left to the agent", async () => {
  const scene = await StackScene.create(stack, sameLine(2));
  await scene.monitor([scene.layers[1]]);
  await stack.faults({ failMatching: ["MoveBranch"] });
  await scene.layers[0].merge();
  await stack.advance(60_000);
  expect(await scene.wakes()).toEqual([]);

  await stack.advance(15 * 60_000);
  await stack.quiet();
  expect(await scene.wakes()).toEqual([expect.stringMatching(/could not be restacked[\s\S]*git rebase --onto/)]);
});

test("a layer that shares a file with one that has merged joins no batch, since it must be restacked to land", async () => {
  const changes = [{ "a.txt": "1\n", "b.txt": "1\n" }, { "b.txt": "2\n" }, { "a.txt": "3\n" }];
  const scene = await StackScene.create(stack, changes);
  await scene.monitor();
  await scene.queue.repo.push({ "moved.txt": "moved\n" });
  await scene.passNewHeads();
  expect((await scene.queue.batches()).map(({ members }) => members)).toEqual([[2]]);

  await scene.runCi();
  expect([await scene.merged(), await scene.text("a.txt")]).toEqual([[true, true, true], "3\n"]);
});
