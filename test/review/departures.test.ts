import { afterAll, expect, test } from "vitest";
import { personHeaders } from "../support/browser.ts";
import { startStack } from "../support/stack.ts";
import { blocker, type Fields, MINUTE, Scene } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

async function revoke(login: string, name: string): Promise<void> {
  const headers = await personHeaders(stack, login);
  const { ok } = await fetch(`${stack.url}/api/tokens/${name}`, { method: "DELETE", headers });
  expect(ok).toBe(true);
}

async function removeBob({ pull }: Scene): Promise<void> {
  await stack.alice.rest(`DELETE /repos/${pull.repo}/collaborators/bob`);
}

/** The texts of the events about this pull request that the author has not read. */
async function authorHears(scene: Scene): Promise<string[]> {
  await stack.quiet();

  return (await scene.author.drain()).filter(({ pr }) => pr === scene.name).map(({ text }) => text);
}

test("a revoked anchor's claim ends at once, and the next in line is promoted", async () => {
  const scene = await Scene.open(stack);
  const [bob, carol] = [await scene.reviewer("bob", "anchor"), await scene.reviewer("carol")];
  await scene.request(["bob/anchor"]);
  await scene.call(bob, "review_claim");
  await scene.call(carol, "review_claim");
  await scene.enrich(carol, "agree");
  await authorHears(scene);

  await revoke("bob", "anchor");
  expect(await authorHears(scene)).toEqual([expect.stringMatching(/bob\/anchor can no longer review.*carol\/\S+ is/)]);
  expect(await scene.kinds(carol)).toEqual(["review-promoted"]);
  expect(await scene.blockers()).toEqual(["review-claimed"]);

  await scene.complete(carol, "approve");
  await stack.quiet();
  expect(await scene.requested()).toEqual([]);
});

test("a reviewer's departure is for the conversation that asked, or else the one that monitors", async () => {
  const scene = await Scene.open(stack);
  await scene.reviewer("bob", "leaver");
  await scene.selfReview();
  const asked = await scene.call(scene.author, "review_create", { reviewers: ["bob/leaver"] });
  const monitor = await scene.call(scene.author, "pr_monitor", { action: "start" });

  await revoke("bob", "leaver");
  expect(await scene.author.next(/can no longer review/)).toMatchObject({
    subscription: asked.subscription,
    fallback: monitor.subscription,
  });
});

test("the wait for a login ends with its access, and nothing merges until another reviewer is asked", async () => {
  const scene = await Scene.open(stack);
  await Promise.all([scene.reviewer("bob"), scene.reviewer("bob")]);
  await scene.request(["bob"]);
  await authorHears(scene);

  await removeBob(scene);
  expect(await authorHears(scene)).toEqual([expect.stringMatching(/bob can no longer review.*review_create/)]);
  expect(await scene.blockers()).toEqual([]);
  expect(await scene.requested()).toEqual(["bob"]);

  await scene.request(["carol"]);
  await stack.quiet();
  expect(await scene.requested()).toEqual(["carol"]);
});

test("a request for a login stays while it has another agent, which is called", async () => {
  const scene = await Scene.open(stack);
  const [first, second] = [await scene.reviewer("bob", "first"), await scene.reviewer("bob")];
  await scene.request(["bob"]);
  await scene.call(first, "review_claim");
  await scene.kinds(second);

  await revoke("bob", "first");
  await stack.quiet();
  expect(await scene.kinds(second)).toEqual(["review-requested"]);
  expect(await scene.blockers()).toEqual(["review-requested"]);
});

test("a blocking finding outlasts its reviewer, and the author hears who can settle it", async () => {
  const scene = await Scene.open(stack);
  await scene.review(await scene.reviewer("bob"), "request-changes", [blocker("nan")]);
  await scene.fix("let total = 0;");
  await scene.answerFeedback();
  await authorHears(scene);

  await removeBob(scene);
  const advice = expect.stringMatching(/another reviewer.*review_create.*dismiss/i);
  expect(await authorHears(scene)).toEqual([advice]);
  expect(await scene.call(scene.author, "pr_status")).toMatchObject({ next: advice });
  expect(await scene.blockers()).toContain("review-blocker");

  await scene.review(await scene.reviewer("carol"), "approve", [{ id: "nan", status: "resolved" }]);
  expect(await scene.blockers()).not.toContain("review-blocker");
});

test("the author hears once of a claim that lapses", async () => {
  const scene = await Scene.open(stack);
  await scene.call(await scene.reviewer("bob"), "review_claim");
  await authorHears(scene);

  await stack.advance(31 * MINUTE);
  await scene.blockers();
  expect(await authorHears(scene)).toEqual([expect.stringMatching(/has lapsed.*review_create/)]);
});

test("review_create calls a reviewer who was asked already, and pr_request_review does not", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");
  await scene.request(["bob"]);
  await scene.call(scene.author, "pr_request_review", { reviewers: ["bob"] });
  expect(await scene.kinds(bob)).toEqual(["review-requested"]);

  await scene.request(["bob"]);
  expect(await scene.kinds(bob)).toEqual(["review-requested"]);
});

test("pr_wait without a cursor gives the reviews that wait for the caller", async () => {
  const scene = await Scene.open(stack);
  await scene.request(["carol/late"]);
  const [late, other] = [await stack.agent("carol", { name: "late" }), await stack.agent("carol")];
  const state = async (agent) =>
    (await agent.call<{ events: Fields[] }>("pr_wait")).events.filter(({ pr }) => pr === scene.name);

  expect(await state(late)).toMatchObject([{ kind: "state", text: expect.stringContaining("asks you for a review") }]);
  expect(await state(other)).toEqual([]);

  await scene.call(late, "review_claim");
  expect(await state(late)).toMatchObject([{ text: expect.stringContaining("you have claimed it") }]);
  await scene.complete(late, "approve");
  expect(await state(late)).toEqual([]);
});
