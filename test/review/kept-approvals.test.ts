import { afterAll, expect, test } from "vitest";
import { QueueScene, requiring } from "../merge/queue-scene.ts";
import { startStack } from "../support/stack.ts";
import { blocker, codes, MINUTE, PATH, Scene, source } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

const OWN = "let total = NaN;";

function needingApproval(parameters = {}) {
  return {
    type: "pull_request",
    parameters: {
      required_approving_review_count: 1,
      dismiss_stale_reviews_on_push: false,
      require_code_owner_review: false,
      require_last_push_approval: false,
      required_review_thread_resolution: false,
      ...parameters,
    },
  };
}

/** Admins are exempt, so that alice can move the base. */
async function protect(repo, ...rules) {
  await stack.alice.rest(`POST /repos/${repo}/rulesets`, {
    name: "Reviews",
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    bypass_actors: [{ actor_type: "OrganizationAdmin" }],
    rules,
  });
  await stack.quiet();
}

let moves = 0;

/** The base adds lines to the top of the file, and the pull request is rebased with this as its one line. */
async function rebase({ pull }, line = OWN, by = stack.alice) {
  const top = "// A remark\n".repeat(++moves);

  await stack.alice.branch("main", pull.repo).push({ [PATH]: top + source("let total;")[PATH] });
  await pull.as(by).rebase({ [PATH]: top + source(line)[PATH] });
  await pull.check("test", "success");
  await stack.quiet();
}

const policy = { ciGraceSeconds: 0, autoMerge: true, announceOnStart: false };
const isMerged = async (scene) => (await scene.get("pulls/#")).merged;
const comparisons = async () => (await stack.requests()).filter(({ path }) => path.includes("/compare/")).length;
const autoMerge = (scene) => scene.call(scene.author, "pr_monitor", { action: "start", autoMerge: true });

test("a rebase keeps the self-review, the verdict and its approval, and calls nobody", async () => {
  const scene = await Scene.open(stack, { policy: { ...policy, require: { agentReviews: 1 } } });
  await protect(scene.pull.repo, needingApproval());
  const bob = await scene.reviewer("bob");
  await scene.request(["bob"]);
  await scene.review(bob, "approve");
  await scene.kinds(bob);

  await rebase(scene);
  await stack.evict();
  await rebase(scene);

  expect([await scene.blockers(), await scene.kinds(bob)]).toEqual([[], []]);
  expect(await scene.call(scene.author, "pr_request_review", { reviewers: ["bob"] })).toMatchObject({
    status: "already-requested",
  });
  expect(codes(await scene.call(bob, "review_claim"))).toEqual(["already-reviewed"]);
  expect(await scene.call(bob, "pr_watch")).toMatchObject({ action: "approved", headMoved: false });

  await autoMerge(scene);
  await stack.quiet();
  expect(await isMerged(scene)).toBe(true);
});

test("a rebase is no fix, and no reason to stop a review", async () => {
  const scene = await Scene.open(stack, { policy });
  const bob = await scene.reviewer("bob");
  await scene.request(["bob"]);
  await scene.call(bob, "review_claim");
  await scene.kinds(bob);
  const reviewedSha = scene.pull.headSha;

  await rebase(scene);
  const posted = await scene.complete(bob, "request-changes", { reviewedSha, findings: [blocker("nan")] });
  expect(posted.status).toBe("completed");

  await scene.answerFeedback();
  await rebase(scene);
  expect([await scene.blockers(), await scene.kinds(bob)]).toEqual([["review-blocker"], []]);
});

test("a changed diff loses the approval, calls its agent back once CI has passed, and merges on the new one", async () => {
  const scene = await Scene.open(stack, { policy });
  await protect(scene.pull.repo, needingApproval());
  const bob = await scene.reviewer("bob");
  await scene.request(["bob"]);
  await scene.review(bob, "approve");
  await scene.kinds(bob);

  await scene.pull.push(source(`${OWN} `));
  await scene.pull.check("test", "in_progress");
  await autoMerge(scene);
  await scene.kinds(scene.author);
  expect([await scene.blockers(), await scene.kinds(bob)]).toEqual([["ci-pending", "approval-lost"], []]);

  await scene.pull.check("test", "success");
  expect((await bob.next(({ kind }) => kind === "review-rereview")).text).toContain("the diff has changed");
  expect([await scene.queue(bob), await scene.kinds(scene.author)]).toEqual([[scene.name], []]);

  await scene.review(bob, "approve");
  await stack.quiet();
  expect(await isMerged(scene)).toBe(true);
});

test("a person's approval is kept over a rebase, and asked for again on GitHub, once, after a change", async () => {
  const scene = await Scene.open(stack, { policy });
  await protect(scene.pull.repo, needingApproval());
  await scene.pull.as(stack.bob).review("APPROVE");

  await rebase(scene);
  expect([await scene.blockers(), await scene.requested()]).toEqual([[], []]);

  await stack.clearRequests();
  await rebase(scene, "let total = 0;");
  await rebase(scene, "let total = 1;");
  expect(await scene.call(scene.author, "pr_status")).toMatchObject({
    blockers: [{ code: "approval-lost" }],
    turn: { who: "person" },
    next: "Wait for bob to approve it again.",
  });
  expect(await scene.requested()).toEqual(["bob"]);
  expect(
    (await stack.requests()).filter(({ method, path }) => method === "POST" && /requested_rev/.test(path)),
  ).toHaveLength(1);
});

test("where GitHub dismisses it, the verdict stands and its agent is called back, unless a person dismissed it", async () => {
  const scene = await Scene.open(stack, { policy: { ...policy, require: { agentReviews: 1 } } });
  await protect(scene.pull.repo, needingApproval({ dismiss_stale_reviews_on_push: true }));
  const bob = await scene.reviewer("bob");
  await scene.request(["bob"]);
  await scene.review(bob, "approve");
  await scene.kinds(bob);

  await rebase(scene);
  expect([await scene.blockers(), await scene.kinds(bob)]).toEqual([["approval-lost"], ["review-rereview"]]);
  expect((await scene.review(bob, "approve")).status).toBe("completed");
  expect(await scene.blockers()).toEqual([]);

  const { id } = (await scene.reviews()).at(-1);
  await stack.alice.rest(`PUT /repos/${scene.pull.repo}/pulls/${scene.pull.number}/reviews/${id}/dismissals`, {
    message: "Too hasty",
  });
  await rebase(scene);
  expect([await scene.blockers(), await scene.kinds(bob)]).toEqual([["agent-reviews"], []]);
});

test.for(["an agent", "a person"])(
  "%s that was called back is not waited for once someone else approves",
  async (who) => {
    const scene = await Scene.open(stack, { policy });
    await protect(scene.pull.repo, needingApproval());
    if (who === "a person") await scene.pull.as(stack.bob).review("APPROVE");
    else await scene.review(await scene.reviewer("bob"), "approve");
    await rebase(scene, "let total = 0;");
    expect(await scene.requested()).toEqual(who === "a person" ? ["bob"] : []);
    await autoMerge(scene);

    await scene.pull.as(stack.carol).review("APPROVE");
    await stack.quiet();
    expect(await isMerged(scene)).toBe(true);
  },
);

test("someone else's rebase keeps auto-merge and a hold, and their change ends auto-merge", async () => {
  const [kept, changed] = [await Scene.open(stack, { policy }), await Scene.open(stack, { policy })];
  for (const scene of [kept, changed]) {
    await scene.call(scene.author, "pr_monitor", { action: "start" });
    await scene.call(scene.author, "pr_monitor", { action: "unmark_ready" });
    await autoMerge(scene);
  }

  await rebase(kept, OWN, stack.bob);
  await rebase(changed, "let total = 0;", stack.bob);
  expect([await kept.blockers(), await kept.kinds(kept.author)]).toEqual([["held"], []]);
  await changed.author.next(/someone else pushed/);

  await kept.call(kept.author, "pr_monitor", { action: "mark_ready" });
  await stack.quiet();
  expect([await isMerged(kept), await isMerged(changed)]).toEqual([true, false]);
});

test("while GitHub cannot compare, nothing merges and nobody is woken; a comparison that never ends keeps nothing", async () => {
  const open = async () => {
    const scene = await Scene.open(stack, { policy });
    await protect(scene.pull.repo, needingApproval());
    await scene.pull.as(stack.bob).review("APPROVE");
    await scene.pull.check("test", "in_progress");
    await autoMerge(scene);
    await stack.faults({ failMatching: [`${scene.pull.repo}/compare/`] });
    await rebase(scene);
    return scene;
  };

  const brief = await open();
  expect(await brief.blockers()).toEqual(["comparing"]);
  expect([await isMerged(brief), await brief.kinds(brief.author), await brief.requested()]).toEqual([false, [], []]);
  await stack.faults();
  await stack.advance(MINUTE);
  await stack.quiet();
  expect(await isMerged(brief)).toBe(true);

  const lasting = await open();
  await stack.advance(6 * MINUTE);
  await stack.faults();
  await stack.quiet();
  expect([await lasting.blockers(), await lasting.requested()]).toEqual([["approval-lost"], ["bob"]]);
});

test("a reviewer's watch sleeps through a rebase, and fires on a change", async () => {
  const scene = await Scene.open(stack, { policy });
  const bob = await stack.agent("bob", { toolsets: "monitor,watch" });
  await scene.pull.as(stack.bob).review("APPROVE");
  await scene.call(bob, "github_watch", { action: "start" });

  await rebase(scene);
  expect(await scene.kinds(bob)).toEqual([]);
  await rebase(scene, "let total = 0;");
  expect(await scene.kinds(bob)).toEqual(["watch"]);
});

test("nothing is compared where there is nothing to keep, or the size has changed", async () => {
  const scene = await Scene.open(stack, { policy });
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await stack.clearRequests();
  await rebase(scene);

  await scene.pull.as(stack.bob).review("APPROVE");
  await rebase(scene, `${OWN}\nlet more;`);
  expect(await comparisons()).toBe(0);
});

test("a change of base keeps an approval only if what the diff gains has been merged", async () => {
  const repo = await stack.createRepo({ policy });
  await protect(repo.name, needingApproval());
  const author = await stack.agent("alice");
  const child = async (name) => {
    const parent = await repo.openPull({ files: { [`${name}-parent.ts`]: "parent\n" } });
    const pull = await repo.openPull({ files: { [`${name}.ts`]: "child\n" }, base: parent.branch });
    await pull.check("test", "success");
    await pull.as(stack.bob).review("APPROVE");
    await stack.quiet();
    return [parent, new Scene(stack, pull, author)];
  };
  const [[parent, landed], [, smuggling]] = [await child("landed"), await child("smuggling")];

  await parent.merge("squash");
  for (const { pull } of [landed, smuggling]) await pull.update({ base: "main" });
  await stack.quiet();
  expect([await landed.blockers(), await smuggling.blockers()]).toEqual([[], ["approval-lost"]]);

  await landed.pull.rebase({ "landed.ts": "child\n" });
  await smuggling.pull.rebase({ "smuggling.ts": "child\n" });
  for (const { pull } of [landed, smuggling]) await pull.check("test", "success");
  await stack.quiet();
  expect([await landed.blockers(), await smuggling.blockers()]).toEqual([[], []]);
});

test("a reviewer is shown what a change of base has added to the diff, and cannot approve that unseen", async () => {
  const repo = await stack.createRepo({ policy: { ...policy, require: { agentReviews: 1 } } });
  const parent = await repo.openPull({ files: { "parent.ts": "never reviewed\n" } });
  const pull = await repo.openPull({ files: { "child.ts": "child\n" }, base: parent.branch });
  const scene = new Scene(stack, pull, await stack.agent("alice"));
  const [done, busy] = [await scene.reviewer("bob", "done"), await scene.reviewer("bob", "busy")];
  await pull.check("test", "success");
  const { have } = await scene.call(done, "review_claim");
  await scene.complete(done, "approve");
  await scene.call(busy, "review_claim");

  await pull.update({ base: "main" });
  await done.next(({ kind }) => kind === "review-rereview");
  const whole = { untrusted: { diff: expect.stringContaining("+never reviewed") } };
  expect(await scene.call(done, "review_claim", { have })).toMatchObject(whole);

  expect((await busy.next(({ kind }) => kind === "review-head-moved")).text).toContain('its base is now "main"');
  expect(codes(await scene.enrich(busy, "agree"))).toEqual(["head-moved"]);
  expect(await scene.call(busy, "review_claim")).toMatchObject(whole);
  expect((await scene.enrich(busy, "agree")).status).toBe("enriched");
});

test("a change of base keeps a self-review and a claim only if what the diff gains has been merged", async () => {
  const repo = await stack.createRepo({ policy });
  const [author, bob] = [await stack.agent("alice"), await stack.agent("bob")];
  const retargeted = async (name, { isParentMerged }) => {
    const parent = await repo.openPull({ files: { [`${name}-parent.ts`]: "parent\n" } });
    const pull = await repo.openPull({ files: { [`${name}.ts`]: "child\n" }, base: parent.branch });
    const scene = new Scene(stack, pull, author);
    await scene.selfReview();
    await scene.call(bob, "review_claim");

    if (isParentMerged) await parent.merge("squash");
    await pull.update({ base: "main" });
    await stack.quiet();
    return scene;
  };
  const ask = async (scene) => (await scene.call(author, "review_create", { reviewers: ["carol"] })).status;

  const landed = await retargeted("landed", { isParentMerged: true });
  expect(await ask(landed)).toBe("requested");
  expect(codes(await landed.complete(bob, "approve"))).toEqual([]);

  const grown = await retargeted("grown", { isParentMerged: false });
  expect(await ask(grown)).toBe("self-review-required");
  expect((await grown.selfReview()).status).toBe("recorded");
  expect(await ask(grown)).toBe("requested");
});

test("six approved one-line pull requests of one file land on six reviews, though each is rebased after every merge", async () => {
  const settings = (done) => ({
    "settings.ts": Array.from(
      { length: 18 },
      (_, at) => `n${at} = ${Number(at % 3 === 0 && done.includes(at / 3))}\n`,
    ).join(""),
  });
  const queue = await QueueScene.create(stack, { policy: { mergeQueue: false }, files: settings([]) });
  await protect(queue.repo.name, needingApproval(), requiring("test", true));
  const bob = await stack.agent("bob");
  const scenes = [];

  for (let at = 0; at < 6; at++) {
    const scene = new Scene(stack, await queue.repo.openPull({ files: settings([at]) }), queue.agent);
    await scene.review(bob, "approve");
    await autoMerge(scene);
    scenes.push(scene);
  }

  const merged = [];
  for (const [at, scene] of scenes.entries()) {
    await scene.pull.check("test", "success");
    await stack.quiet();
    merged.push(at);
    for (const [later, { pull }] of scenes.entries()) if (later > at) await pull.rebase(settings([...merged, later]));
  }

  expect(await queue.merged(scenes.map(({ pull }) => pull))).toEqual(Array(6).fill(true));
  expect((await Promise.all(scenes.map((scene) => scene.states()))).flat()).toEqual(Array(6).fill("APPROVED"));
  expect((await bob.drain()).filter(({ pr }) => pr.startsWith(`${queue.repo.name}#`))).toEqual([]);
});
