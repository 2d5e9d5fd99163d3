import { afterAll, expect, test } from "vitest";
import { MINUTE, Scene, source } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";
import { signIn } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

const STALLED = 16 * MINUTE;

async function comments(scene) {
  await scene.stack.settle();
  const all = await scene.get("issues/#/comments");

  return all.filter(({ body }) => /has stalled|had stalled/.test(body));
}

async function failing(on = stack, policy = undefined) {
  const scene = await Scene.open(on, { policy });
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await scene.pull.check("lint", "failure");
  await scene.author.next(/lint/);

  return scene;
}

test("a stall gets one comment for its person, tells its agent once, and is settled by the fix", async () => {
  const scene = await failing();
  await stack.advance(14 * MINUTE);
  expect(await comments(scene)).toEqual([]);

  await stack.advance(2 * MINUTE);
  await stack.advance(STALLED);
  const [comment, another] = await comments(scene);
  expect(another).toBeUndefined();
  expect(comment.user.type).toBe("Bot");
  expect(comment.body).toMatch(/^@alice .*CI failed, no fix pushed\./);
  expect(comment.body).toContain(`(${stack.url}/pull/${scene.pull.repo}/${scene.pull.number})`);
  expect((await scene.author.drain()).map(({ text }) => text)).toEqual([expect.stringMatching(/has stalled.*alice/)]);

  await scene.fix("let total = 0;");
  expect(await comments(scene)).toMatchObject([{ id: comment.id, body: expect.stringMatching(/^\*\*Settled/) }]);
  expect((await scene.author.next(/now ready/)).text).not.toContain("comments");
});

test("work stalls too where its agent does not ask for a review that the policy requires", async () => {
  const scene = await Scene.open(stack, { policy: { require: { agentReviews: 1 } } });
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await stack.advance(STALLED);

  expect(await comments(scene)).toMatchObject([{ body: expect.stringMatching(/^@alice .*No review is requested/) }]);
});

test("a new failure is counted from itself, however long feedback had waited", async () => {
  const scene = await Scene.open(stack);
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await scene.pull.as(stack.bob).comment("Please rename this.");
  await stack.advance(14 * MINUTE);

  await scene.pull.push(source("let sum;"));
  await scene.pull.check("test", "failure");
  await stack.advance(14 * MINUTE);
  expect(await comments(scene)).toEqual([]);
});

test("an unclaimed review mentions both sides, and tells an agent that only asked", async () => {
  const scene = await Scene.open(stack);
  await scene.author.drain();
  await scene.request(["bob"]);
  await stack.advance(STALLED);

  expect((await comments(scene))[0].body).toMatch(/^@bob @alice .*Nobody claimed the review asked of bob/);
  expect((await scene.author.next(/has stalled/)).text).toContain("ask another reviewer");
});

test("there is none where no agent works, or where the policy says so, though the person still sees the stall", async () => {
  const alone = await Scene.open(stack);
  await alone.pull.check("lint", "failure");
  const off = await failing(stack, { stallComment: false });
  await stack.advance(STALLED);

  const alice = await signIn(stack, "alice");
  for (const scene of [alone, off]) {
    expect(await comments(scene)).toEqual([]);
    expect(await alice.needs(scene.pull)).toMatchObject([{ stall: "failure-ignored" }]);
  }
});

test("a comment that someone deleted is not posted again to say that it is settled", async () => {
  const scene = await failing();
  await stack.advance(STALLED);
  await stack.alice.rest(`DELETE /repos/${scene.pull.repo}/issues/comments/${(await comments(scene))[0].id}`);

  await scene.fix("let total = 0;");
  await stack.quiet();
  expect(await comments(scene)).toEqual([]);
});

test("nobody is called from a snapshot that an outage has left behind", async () => {
  const scene = await failing();
  await stack.faults({ failRequests: 1, dropWebhooks: 1 });
  for (const _ of [1, 2, 3]) await stack.advance(MINUTE);
  await scene.pull.check("lint", "success");
  await stack.advance(STALLED);

  await stack.faults();
  for (const _ of [1, 2]) await stack.advance(2 * MINUTE);
  expect([await scene.blockers(), await comments(scene)]).toEqual([[], []]);
});

test("without an App it is posted once though the answer is lost, and is not feedback, unlike a quote of it", async () => {
  await using cleanup = new AsyncDisposableStack();
  const own = cleanup.adopt(await startStack({ mode: "token" }), (started) => started.close());
  const scene = await failing(own);

  await own.faults({ loseResponses: 1 });
  await own.advance(STALLED);
  await own.faults();
  await own.quiet();

  const posted = await comments(scene);
  expect(posted).toMatchObject([{ user: { login: "alice" } }]);
  expect(await scene.blockers()).toEqual(["ci-failing"]);

  await scene.pull.as(own.bob).comment(`Use the other flag.\n\n> ${posted[0].body}`);
  await own.settle();
  expect(await scene.blockers()).toEqual(["ci-failing", "feedback"]);
});
