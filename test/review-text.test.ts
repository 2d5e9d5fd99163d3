import { afterAll, expect, test } from "vitest";
import { blocker, Scene } from "./review/scene.ts";
import { startStack } from "./support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

test("a finding's title and a follow-up's criteria stay text wherever they are posted", async () => {
  const scene = await Scene.open(stack);
  const markup = "Ask @carol about\n<img src=x>";
  const asText = "Ask `@carol` about `<img` `src=x>`";
  await scene.review(await scene.reviewer("bob"), "request-changes", [
    blocker("nan", { title: markup, remediation: markup }),
  ]);
  const { issue } = await scene.call(scene.author, "pr_create_followup", {
    reviewedSha: scene.pull.headSha,
    title: "Sum an empty cart",
    problem: "An empty cart gives NaN as its total.",
    rationale: "No caller passes an empty cart yet.",
    acceptanceCriteria: [markup],
    findingIds: ["nan"],
  });

  expect((await scene.reviews())[0]?.body).toContain(asText);
  expect((await scene.get("pulls/#/comments"))[0]?.body).toContain(`**Blocking:** ${asText}`);
  const { body } = await scene.get<{ body: string }>(`issues/${issue}`);
  expect(body.split(asText)).toHaveLength(4);
});
