import { afterAll, expect, test } from "vitest";
import { MINUTE, Scene, source } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";
import { signIn } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

test("a person who is asked beside an agent is no agent: theirs are not called, and cannot answer for them", async () => {
  const scene = await Scene.open(stack);
  const [bobs, carols] = [await scene.reviewer("bob"), await scene.reviewer("carol")];

  expect(await scene.request(["bob"], { people: ["@Carol"] })).toMatchObject({ reviewers: ["bob"], people: ["Carol"] });
  expect([await scene.kinds(bobs), await scene.kinds(carols)]).toEqual([["review-requested"], []]);
  expect(await scene.queue(carols)).toEqual([]);

  await scene.review(bobs, "approve");
  await scene.call(carols, "review_claim");
  await scene.enrich(carols, "agree");
  await stack.advance(11 * MINUTE);

  expect(await scene.requested()).toEqual(["carol"]);
  expect(await scene.call(scene.author, "pr_status")).toMatchObject({ ready: true, turn: { people: ["carol"] } });
  expect(await (await signIn(stack, "carol")).needs(scene.pull)).toMatchObject([{ kind: "review" }]);
});

test("people and teams alone need no label and no self-review, and are asked once", async () => {
  const scene = await Scene.open(stack, { policy: { reviewers: ["bob"] } });
  await stack.alice.rest("POST /orgs/acme/teams", { name: "core", maintainers: ["bob"] });
  const ask = (people) => scene.call(scene.author, "pr_request_review", { people });

  expect((await ask(["carol", "acme/core"])).status).toBe("requested");
  expect((await ask(["carol", "acme/core"])).status).toBe("already-requested");
  expect([await scene.requested(), await scene.pull.labels()]).toEqual([["carol", "core"], []]);

  await expect(ask(["bob/claude"])).rejects.toThrow('a team "acme/slug"');
  await expect(ask(["alice"])).rejects.toThrow("is the author");
  await expect(ask(["mallory"])).rejects.toThrow('Check the people: "mallory"');
});

test("creating and editing a pull request can name people", async () => {
  const repo = await stack.createRepo();
  const agent = await stack.agent("alice", { toolsets: "pull" });
  const first = await repo.openPull({ branch: "first" });
  const edit = (input) => agent.call("github_pull", { action: "edit", ...first.ref, ...input });

  expect(await edit({ addReviewers: ["bob"] })).toMatchObject({ status: "requested", people: ["bob"] });
  expect(await edit({ title: "New", addReviewers: ["mallory"] })).toMatchObject({
    status: "edited",
    reviewersNotAsked: expect.stringContaining("mallory"),
  });

  const create = { action: "create", repo: repo.name, head: "first", title: "Again", reviewers: ["carol"] };
  expect(await agent.call("github_pull", create)).toMatchObject({ number: first.number, reviewers: ["carol"] });
  expect(await new Scene(stack, first, agent).requested()).toEqual(["bob", "carol"]);
});

test("whoever requested changes is asked again once all is answered and CI is green, and only once", async () => {
  const scene = await Scene.open(stack);
  const { pull } = scene;
  const bobs = await scene.reviewer("bob");
  await pull.addLabel("ai-review");
  await scene.call(scene.author, "pr_monitor", { action: "start" });
  await pull.as(stack.bob).review("REQUEST_CHANGES", "Start at zero.");

  await pull.push(source("let total = 0;"));
  await stack.settle();
  await scene.answerFeedback();
  await stack.advance(MINUTE);
  expect(await scene.requested()).toEqual([]);

  await pull.check("test", "success");
  const needs = await (await signIn(stack, "bob")).needs(pull);
  expect(needs).toMatchObject([{ kind: "review", why: "You asked for changes" }]);
  expect([await scene.requested(), await scene.kinds(bobs)]).toEqual([["bob"], []]);

  await stack.alice.rest(`DELETE /repos/${pull.repo}/pulls/${pull.number}/requested_reviewers`, { reviewers: ["bob"] });
  await stack.advance(2 * MINUTE);
  expect(await scene.requested()).toEqual([]);
});
