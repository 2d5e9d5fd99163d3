import { afterAll, afterEach, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { manifestWith, openUpgrade } from "../support/upgrade.ts";
import { MINUTE, QueueScene, requiring } from "./queue-scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

// Together they would pass GitHub's limit on writes in a minute.
afterEach(async () => {
  await stack.faults();
  await stack.advance(MINUTE + 5000);
});

const numbers = (pulls) => pulls.map(({ number }) => number);
const file = (path, text = "export {};\n") => ({ [path]: text });

test("waiting pull requests share one run of CI, land in order, and leave nothing behind", async () => {
  const scene = await QueueScene.create(stack, { policy: { labelAll: true } });
  const pulls = await scene.green(3);
  await scene.enqueue(pulls);

  const [batch, ...others] = await scene.batches();
  expect([batch.members, others]).toEqual([numbers(pulls), []]);
  expect(await scene.status(pulls[1])).toMatchObject({
    turn: { who: "ci" },
    next: expect.stringContaining("merge queue"),
    queue: {
      position: 2,
      length: 3,
      state: "testing",
      batch: { number: batch.pull.number },
      estimate: expect.any(String),
    },
  });

  await batch.pull.comment("A bot's remark");
  await stack.advance(2 * MINUTE);
  const board = await fetch(`${stack.url}/api/dashboard?repo=${scene.repo.name}`, {
    headers: await personHeaders(stack, "alice"),
  });
  expect(numbers((await board.json()).pulls).toSorted()).toEqual(numbers(pulls));
  expect(await scene.merged(pulls)).toEqual([false, false, false]);

  await scene.runCi();
  const commits = await scene.rest("GET", "commits", { per_page: 3 });
  expect(commits.map(({ commit }) => Number(/#(\d+)/.exec(commit.message)[1]))).toEqual(numbers(pulls).toReversed());
  expect(commits[0].commit.tree.sha).toBe((await scene.rest("GET", `git/commits/${batch.pull.headSha}`)).tree.sha);

  expect([await scene.batches(), await scene.queueBranches(), await batch.pull.labels()]).toEqual([[], [], []]);
  expect(await scene.told()).toEqual(pulls.map(() => expect.stringContaining("Merged by alice")));
});

test("a head that contains the base's tip merges at once, and the next is tested on top of it", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = [
    await scene.repo.openPull({ files: file("renamed.ts") }),
    await scene.repo.openPull({ files: file("imports.ts") }),
  ];
  for (const pull of pulls) await pull.check("test", "success");

  await scene.enqueue(pulls);
  expect(await scene.merged(pulls)).toEqual([true, false]);

  await scene.runCi("renamed.ts", "imports.ts");
  expect(await scene.merged(pulls)).toEqual([true, false]);
  expect(await scene.status(pulls[1])).toMatchObject({
    ready: false,
    blockers: [{ code: "queue-failed" }],
    turn: { who: "author" },
  });
});

test("the culprit alone is ejected, and only its agent is woken for it", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(["a", "b", "c", "d", "e"].map((name) => file(`${name}.ts`)));
  await scene.enqueue(pulls);

  while ((await scene.batches()).length > 0) await scene.runCi("a.ts", "c.ts");
  expect(await scene.merged(pulls)).toEqual([true, true, false, true, true]);
  expect(scene.runs.length).toBeLessThanOrEqual(4);

  const told = (await scene.told()).filter((text) => !text.includes("Merged by"));
  expect(told).toEqual([expect.stringMatching(/#3 .*"test" failed .*#1, #2.* Read the cause in the checks of #\d+/s)]);

  await pulls[2].push({ "c.ts": null, "mended.ts": "export {};\n" });
  await pulls[2].check("test", "success");
  await stack.quiet();
  await scene.runCi("a.ts", "c.ts");
  expect(await scene.merged([pulls[2]])).toEqual([true]);
});

test.for([
  ["a push", (pull) => pull.push(file("more.ts"))],
  ["a hold", (pull) => pull.addLabel("hold")],
  ["a stop", (pull, { agent }) => agent.call("pr_monitor", { action: "stop", ...pull.ref })],
  ["a request for changes", (pull) => pull.as(stack.bob).review("REQUEST_CHANGES", "No")],
  ["closing", (pull) => pull.close()],
])("%s takes a member out, and its batch is cancelled and made anew", async ([, change]) => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(2);
  await scene.enqueue(pulls);
  const [old] = await scene.batches();
  const run = stack.sandbox.startRun({ repo: scene.repo.name, sha: old.pull.headSha, workflow: "CI" });

  await change(pulls[0], scene);
  await stack.quiet();
  expect((await scene.rest("GET", `actions/runs/${run}`)).conclusion).toBe("cancelled");

  await old.pull.check("test", "success");
  await stack.quiet();
  expect(await scene.merged(pulls)).toEqual([false, false]);

  await scene.runCi();
  expect([scene.runs, await scene.merged(pulls)]).toEqual([[[pulls[1].number]], [false, true]]);
});

test("a hold whose webhook was lost stops the landing before its first merge", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(2);
  await scene.enqueue(pulls);

  await stack.faults({ dropWebhooks: 1 });
  await pulls[1].addLabel("hold");
  await stack.settle();
  await stack.faults();

  await scene.runCi();
  expect(await scene.merged(pulls)).toEqual([false, false]);
  await scene.runCi();
  expect(await scene.merged(pulls)).toEqual([true, false]);
});

test("a merge from outside has the batch built again on the new base", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(2);
  await scene.enqueue(pulls);
  const [old] = await scene.batches();

  await scene.repo.push(file("outside.ts"));
  await old.pull.check("test", "success");
  await stack.quiet();

  const [rebuilt] = await scene.batches();
  expect(await scene.merged(pulls)).toEqual([false, false]);
  expect(await scene.paths(rebuilt.pull.headSha)).toContain("outside.ts");
});

test("one that conflicts with a member ahead waits, and is told once that one has landed", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green([file("same.ts", "1\n"), file("same.ts", "2\n"), file("other.ts")]);
  await scene.enqueue(pulls);
  expect([(await scene.status(pulls[1])).queue.state, await scene.told()]).toEqual(["conflicting", []]);

  await scene.runCi();
  expect(await scene.merged(pulls)).toEqual([true, false, true]);
  expect((await scene.told()).filter((text) => !text.includes("Merged by"))).toEqual([
    expect.stringContaining("conflicts"),
  ]);
});

test("one that contains a member ahead is tested only once that one has been squashed", async () => {
  const scene = await QueueScene.create(stack);
  const [below] = await scene.green(1);
  const above = await scene.repo.openPull({ base: below.branch });
  await above.update({ base: "main" });
  await above.check("test", "success");

  await scene.enqueue([below, above]);
  for (let round = 0; round < 2; round++) await scene.runCi();
  expect([scene.runs, await scene.merged([below, above])]).toEqual([
    [[below.number], [above.number]],
    [true, true],
  ]);
});

test("a failing base blames nobody, and a fix made on its tip goes first", async () => {
  const scene = await QueueScene.create(stack);
  const [waiting] = await scene.green(1);
  await waiting.check("test", "failure", { sha: await scene.repo.push(file("broken.ts")) });
  await scene.enqueue([waiting]);

  await scene.runCi("broken.ts");
  expect((await scene.status(waiting)).queue).toMatchObject({ state: "stuck", problem: { code: "base-failing" } });
  expect([await scene.batches(), await scene.told()]).toEqual([[], []]);

  const fix = await scene.repo.openPull({ files: { "broken.ts": null } });
  await fix.check("test", "success");
  await scene.enqueue([fix]);
  await scene.runCi("broken.ts");
  expect(await scene.merged([fix, waiting])).toEqual([true, true]);
});

test("where CI never starts on a batch, nothing merges, and the status and one event give the cure", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(1);
  await scene.enqueue(pulls);

  for (const minutes of [6, 60]) await stack.advance(minutes * MINUTE);
  expect(await scene.status(pulls[0])).toMatchObject({
    turn: { who: "ci" },
    queue: {
      state: "stuck",
      problem: { code: "batch-ci-missing", detail: expect.stringContaining("mergeQueue: false") },
    },
  });
  expect([await scene.merged(pulls), await scene.told()]).toEqual([
    [false],
    [expect.stringContaining("has not started")],
  ]);

  await scene.repo.push({ ".github/pullwire.yml": "autoMerge: true\nciGraceSeconds: 0\nmergeQueue: false\n" });
  await stack.quiet();
  expect([await scene.merged(pulls), await scene.queueBranches()]).toEqual([[true], []]);
});

test("a check that never runs on a batch is waited for once", async () => {
  const scene = await QueueScene.create(stack);
  const [first, second] = await scene.green(2, ["test", "lint-title"]);

  await scene.enqueue([first]);
  await scene.runCi();
  expect(await scene.merged([first])).toEqual([false]);
  await stack.advance(16 * MINUTE);
  await stack.quiet();

  await scene.enqueue([second]);
  await scene.runCi();
  expect(await scene.merged([first, second])).toEqual([true, true]);
});

test("a ruleset that forbids the queue's branches is named", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(1);
  await scene.addRuleset("refs/heads/pullwire/**/*", [{ type: "creation" }]);
  await scene.enqueue(pulls);

  expect((await scene.status(pulls[0])).queue.problem.code).toBe("batch-refused");
  expect(await scene.told()).toEqual([expect.stringContaining("pullwire/queue/")]);
  await scene.agent.call("pr_monitor", { action: "stop", ...pulls[0].ref });
});

test("where the branch must be up to date, each is updated and tested once, keeps its approval, and wakes its agent once", async () => {
  const approval = {
    required_approving_review_count: 1,
    dismiss_stale_reviews_on_push: true,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(3);
  await scene.addRuleset("~DEFAULT_BRANCH", [requiring("test", true), { type: "pull_request", parameters: approval }]);
  for (const pull of pulls) await pull.as(stack.bob).review("APPROVE");
  await scene.enqueue(pulls);
  await scene.told();

  for (const [place, pull] of pulls.entries()) {
    const heads = await Promise.all(pulls.map(({ number }) => stack.alice.pull(number, scene.repo.name)));
    expect(heads.map(({ headSha }, at) => headSha !== pulls[at].headSha)).toEqual(pulls.map((_, at) => at <= place));

    await heads[place].check("test", "success");
    await stack.quiet();
    expect(await scene.merged([pull])).toEqual([true]);
  }

  expect(await scene.told()).toEqual(pulls.map(() => expect.stringContaining("Merged by alice")));
  expect(await scene.batches()).toEqual([]);
});

test("with mergeQueue: false, they merge directly and in order", async () => {
  const scene = await QueueScene.create(stack, { policy: { mergeQueue: false } });
  const pulls = await scene.green(2);
  await scene.enqueue(pulls);

  expect([await scene.merged(pulls), await scene.batches()]).toEqual([[true, true], []]);
});

test("an upgrade answers enqueued, a trivial change passes it, and its caller hears how it ended", async () => {
  const scene = await QueueScene.create(stack, { files: { "package.json": manifestWith("4.17.20") } });
  const upgrade = await openUpgrade(stack, scene.repo, "4.17.21");
  const [prose] = await scene.green([file("docs/a.md", "Hello\n")]);
  const ask = (tool, pull) => scene.agent.call(tool, { ...pull.ref, autonomy: "auto" });

  expect(await ask("pr_approve_dep_upgrade", upgrade)).toMatchObject({ status: "enqueued", queue: { position: 1 } });
  expect((await ask("pr_approve_dep_upgrade", upgrade)).status).toBe("enqueued");
  expect((await ask("pr_expedite", prose)).status).toBe("merged");

  await stack.quiet();
  await scene.runCi();
  expect(await scene.merged([upgrade])).toEqual([true]);
  expect(await scene.agent.drain()).toMatchObject([{ text: expect.stringContaining("was merged"), last: true }]);
});

/** Three in the queue, of which the second lands as another tree than its batch has. */
async function enqueueWithMismatch() {
  const scene = await QueueScene.create(stack, { policy: { mergeMethod: "rebase" }, files: file("value.ts", "old\n") });
  const [first, undoing, last] = await scene.green([
    file("value.ts", "new\n"),
    { ...file("value.ts", "new\n"), ...file("b.ts") },
    file("last.ts"),
  ]);

  // Its two commits cancel out in a merge. Replayed one by one, the second undoes the first pull request.
  await undoing.push(file("value.ts", "old\n"));
  await undoing.check("test", "success");

  await scene.enqueue([first, undoing, last]);
  return { scene, first, undoing, last };
}

test("a landed tree that is not the tested one freezes the repository and tells its maintainers", async () => {
  const { scene, first, undoing, last } = await enqueueWithMismatch();
  await scene.runCi();

  expect(await scene.merged([first, undoing, last])).toEqual([true, true, false]);
  expect(await scene.rest("GET", `issues/${undoing.number}/comments`)).toMatchObject([
    { body: expect.stringMatching(/@alice .*frozen/s) },
  ]);
  expect(await scene.told()).toContainEqual(expect.stringContaining("Pullwire froze"));
});

test("where they cannot be told at first, they are told later, and a lifted freeze stays lifted", async () => {
  const { scene, undoing } = await enqueueWithMismatch();
  const comments = () => scene.rest("GET", `issues/${undoing.number}/comments`);
  const unfreeze = async () => {
    const headers = { ...(await personHeaders(stack, "alice")), "content-type": "application/json" };
    const body = JSON.stringify({ target: scene.repo.name });
    return (await fetch(`${stack.url}/api/unfreeze`, { method: "POST", headers, body })).json();
  };

  await stack.faults({ failMatching: [`${scene.repo.name}/collaborators `] });
  await scene.runCi();
  expect(await comments()).toEqual([]);

  await stack.faults();
  expect(await unfreeze()).toEqual({ lifted: true });
  await stack.advance(15 * MINUTE);
  expect(await comments()).toMatchObject([{ body: expect.stringMatching(/@alice .*frozen/s) }]);
  expect(await unfreeze()).toEqual({ lifted: false });
});

test("after crashes, lost answers and lost webhooks, each lands once and no branch is left", async () => {
  const scene = await QueueScene.create(stack);
  const pulls = await scene.green(3);
  for (const pull of pulls) await scene.agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });
  await stack.settle();
  await stack.faults({ loseResponses: 0.3, dropWebhooks: 0.5, latencyMs: 20 });

  const crashes = ["/merges", "/merge"].map(async (ending) => {
    await expect
      .poll(
        () => stack.sandbox.traffic().some(({ path }) => path.includes(`${scene.repo.name}/`) && path.endsWith(ending)),
        { timeout: 80_000 },
      )
      .toBe(true);
    await stack.restart();
  });
  const playing = async () => {
    for (const { pull } of await scene.batches()) await pull.check("test", "success");
    await stack.advance(MINUTE).catch(() => undefined);
    return [await scene.merged(pulls), await scene.queueBranches()];
  };

  await expect.poll(playing, { timeout: 80_000 }).toEqual([[true, true, true], []]);
  await Promise.all(crashes);
  expect(await scene.batches()).toEqual([]);
});
