import { afterAll, expect, test } from "vitest";
import { Scene } from "../review/scene.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

test("a report names the subscription that starting the monitor gave, and stopping it ends that one", async () => {
  const pull = await (await stack.createRepo()).openPull();
  const agent = await stack.agent("alice");

  const { subscription } = await agent.call("pr_monitor", { action: "start", ...pull.ref });
  await pull.check("lint", "failure");

  expect(subscription).toEqual(expect.any(String));
  expect(await agent.next(/lint/)).toMatchObject({ subscription });
  expect(await agent.call("pr_monitor", { action: "stop", pr: "all" })).toMatchObject({ unsubscribed: [subscription] });
});

test("a request goes to whoever is on duty, and what follows a claim goes to the claim", async () => {
  const scene = await Scene.open(stack);
  const reviewer = await scene.reviewer("bob");

  await scene.selfReview();
  await scene.call(scene.author, "review_create", { reviewers: ["bob"] });
  expect(await reviewer.next(/asks you/)).toMatchObject({ subscription: "duty" });

  const { subscription } = await scene.call(reviewer, "review_claim");
  await scene.pull.push({ "more.txt": "more\n" });

  expect(subscription).toEqual(expect.any(String));
  expect(await reviewer.next(/head has moved/)).toMatchObject({ subscription, fallback: "duty" });
});
