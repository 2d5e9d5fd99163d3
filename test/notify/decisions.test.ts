import { afterAll, expect, test } from "vitest";
import { blocker, MINUTE, Scene } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";
import { signIn } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

const alice = await signIn(stack, "alice");
const decide = (action, { pull }, body = {}) => alice.post(`/api/decisions/${action}`, { ...pull.ref, ...body });
const stillOpen = (...ids) => ids.map((id) => ({ id, status: "still-open" }));

async function atTheLimit() {
  const scene = await Scene.open(stack);
  const reviewer = await scene.reviewer("bob");
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await scene.review(reviewer, "request-changes", [blocker("nan"), blocker("overflow")]);

  for (const attempt of [1, 2]) {
    await scene.fix(`let total = ${attempt};`);
    await scene.review(reviewer, "request-changes", stillOpen("nan", "overflow"));
  }
  await stack.settle();
  await scene.answerFeedback();
  return { scene, reviewer };
}

test("a person overrules one finding and accepts the other, which ends the request for changes", async () => {
  const { scene, reviewer } = await atTheLimit();
  expect(await alice.needs(scene.pull)).toMatchObject([
    { kind: "review-limit", findings: [{ id: "nan", title: "Fault nan" }, { id: "overflow" }] },
  ]);

  const overrule = { findingId: "nan", outcome: "overruled", reason: "The cart is never empty, @carol." };
  expect((await decide("finding", scene, overrule)).status).toBe(204);
  expect((await scene.states()).at(-1)).toBe("CHANGES_REQUESTED");
  expect(await alice.needs(scene.pull)).toMatchObject([{ findings: [{ id: "overflow" }] }]);
  expect((await decide("finding", scene, overrule)).json.error).toMatch(/No finding "nan" blocks/);

  await decide("finding", scene, { findingId: "overflow", outcome: "accepted", reason: "Rare." });
  expect((await scene.states()).at(-1)).toBe("DISMISSED");
  expect(await scene.blockers()).toEqual([]);
  await scene.author.next(/alice accepted the finding overflow/);

  await scene.fix("let total = 3;");
  const again = await scene.review(reviewer, "request-changes", [{ id: "nan", status: "open", blocking: true }]);
  expect(again.reasons).toMatchObject([{ code: "reopened-risk" }]);
});

test("another round calls the reviewer back once, and then the limit holds again", async () => {
  const { scene, reviewer } = await atTheLimit();
  expect((await decide("another-round", scene)).status).toBe(204);
  expect((await decide("another-round", scene)).status).toBe(422);
  await scene.author.next(/alice allowed another round/);
  expect(await alice.needs(scene.pull)).toEqual([]);

  await reviewer.drain();
  await scene.fix("let total = 3;");
  expect(await scene.kinds(reviewer)).toContain("review-rereview");

  await scene.review(reviewer, "request-changes", stillOpen("nan", "overflow"));
  expect(await alice.needs(scene.pull)).toMatchObject([{ kind: "review-limit" }]);
});

test("asking again calls the reviewer and restarts the wait, and handing over replaces them", async () => {
  const scene = await Scene.open(stack);
  const [bobs, carols] = [await scene.reviewer("bob"), await scene.reviewer("carol")];
  await scene.request(["bob"]);
  expect((await decide("ask-again", scene)).status).toBe(422);

  await stack.advance(11 * MINUTE);
  await bobs.drain();
  await decide("ask-again", scene);
  expect(await scene.kinds(bobs)).toEqual(["review-requested"]);
  expect(await alice.needs(scene.pull)).toEqual([]);

  await stack.advance(11 * MINUTE);
  expect(await alice.needs(scene.pull)).toMatchObject([{ stall: "unclaimed" }]);
  expect((await decide("hand-over", scene, { work: "review", to: "mallory" })).status).toBe(422);
  expect(await scene.requested()).toEqual(["bob"]);

  await decide("hand-over", scene, { work: "review", to: "carol" });
  expect((await carols.next(/asks you/)).text).toContain(": alice asks you for a review.");
  expect(await alice.needs(scene.pull)).toEqual([]);
  expect(await scene.requested()).toEqual(["carol"]);
});

test("a fix is handed only to one's own agent that may write, and the old monitor ends", async () => {
  const scene = await Scene.open(stack);
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await scene.pull.check("lint", "failure");
  const successor = await scene.reviewer("alice", "successor");
  await stack.agent("alice", { name: "reader", scopes: ["read"] });
  await stack.agent("bob", { name: "helper" });
  await stack.advance(16 * MINUTE);

  const handTo = (to) => decide("hand-over", scene, { work: "fix", to });
  expect([(await handTo("bob/helper")).status, (await handTo("reader")).status]).toEqual([400, 403]);

  expect((await handTo("alice/successor")).status).toBe(204);
  expect((await successor.next(/alice handed it to you/)).text).toContain("lint");
  expect(await scene.author.next(/was handed to alice\/successor/)).toMatchObject({ last: true });
  expect((await scene.call(successor, "pr_monitor", { action: "status" })).monitors).toEqual(["alice/successor"]);
  expect(await alice.needs(scene.pull)).toEqual([]);
});
