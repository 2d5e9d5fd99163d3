import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { blocker, type Fields, PATH, Scene } from "./scene.ts";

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

test("a comment on several lines is shown with its range, which follows the lines", async () => {
  const scene = await Scene.open(stack);
  const { repo, number, headSha } = scene.pull;
  const author = await stack.agent("alice", { toolsets: "all" });
  const firstItem = async (tool: string, action: string) =>
    (await scene.call<{ items: Fields[] }>(author, tool, { action })).items[0];

  await stack.bob.rest(`POST /repos/${repo}/pulls/${number}/comments`, {
    commit_id: headSha,
    path: PATH,
    start_line: 18,
    line: 21,
    body: "```suggestion\nlet total = 0;\n```",
  });
  expect(await firstItem("pr_monitor", "feedback")).toMatchObject({ startLine: 18, line: 21 });
  expect(await firstItem("github_pull", "threads")).toMatchObject({ startLine: 18, line: 21 });
  expect(JSON.stringify(await scene.call(author, "pr_status"))).toContain(":18-21");

  const { content } = await scene.get<{ content: string }>(`contents/${PATH}?ref=${headSha}`);
  await scene.pull.push({ [PATH]: `// Carts.\n${Buffer.from(content, "base64")}` });
  expect(await firstItem("pr_monitor", "feedback")).toMatchObject({ startLine: 19, line: 22 });

  await scene.answerFeedback();
  const task = await scene.call(await scene.reviewer("carol"), "review_claim");
  expect(task).toMatchObject({ reviewHistory: { replies: [{ startLine: 19, line: 22 }] } });

  await scene.pull.push({ [PATH]: "export {};\n" });
  await stack.settle();
  expect(await firstItem("github_pull", "threads")).toMatchObject({ startLine: 18, line: 21, outdated: true });
});

test("a finding and a comment past the 300th file are on their lines", async () => {
  const scene = await Scene.open(stack);
  const many = Array.from({ length: 300 }, (_, index) => [`many/${index}.txt`, `${index}\n`]);
  await scene.pull.push({ ...Object.fromEntries(many), "z.txt": "last\n" });
  await stack.settle();

  const bob = await scene.reviewer("bob");
  await scene.call(bob, "review_claim");
  const comments = [{ path: "z.txt", line: 1, body: "Why?" }];
  await scene.complete(bob, "request-changes", { findings: [blocker("nan")], comments });

  expect(await scene.get("pulls/#/comments")).toMatchObject([
    { path: PATH, line: 20 },
    { path: "z.txt", line: 1 },
  ]);
});
