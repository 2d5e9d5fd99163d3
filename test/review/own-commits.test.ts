import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { withToolsets } from "../toolsets/toolsets.ts";
import { blocker, Scene, source } from "./scene.ts";

const stack = await startStack();
afterAll(() => stack.close());

/** bob pushes a commit that names alice as its author. */
async function pushUnderAlicesName(scene: Scene): Promise<void> {
  const { repo, branch, headSha } = scene.pull;
  const { tree } = await scene.get<{ tree: { sha: string } }>(`git/commits/${headSha}`);
  const { sha } = await stack.bob.rest<{ sha: string }>(`POST /repos/${repo}/git/commits`, {
    message: "Tidy",
    tree: tree.sha,
    parents: [headSha],
    author: { name: "alice", email: "alice@example.com" },
  });

  await stack.bob.rest(`PATCH /repos/${repo}/git/refs/heads/${branch}`, { sha });
}

test("whoever pushed a commit cannot approve, whatever author it names and whoever pushed last", async () => {
  const scene = await Scene.open(stack);
  await pushUnderAlicesName(scene);
  await scene.fix("let total = 0;");

  expect((await scene.review(await scene.reviewer("bob"), "approve")).note).toContain("bob has commits in it");
  await scene.fix("let total = 1;");
  await scene.review(await scene.reviewer("carol"), "approve");
  expect(await scene.states()).toEqual(["COMMENTED", "APPROVED"]);
});

test("a reviewer who pushes the fix cannot approve it in a second opinion, and hears what still stands", async () => {
  const scene = await Scene.open(stack);
  const [bob, carol] = [await scene.reviewer("bob"), await scene.reviewer("carol")];
  await scene.review(bob, "request-changes", [blocker("nan")]);
  await scene.pull.as(stack.bob).push(source("let total = 0;"));
  await stack.settle();

  const findings = [{ id: "nan", status: "resolved" }];
  await scene.review(carol, "approve", findings);
  await scene.call(bob, "review_claim");
  expect((await scene.enrich(bob, "agree", { findings })).note).toMatch(/bob has commits in it.*dismisses it/);
  expect(await scene.states()).toEqual(["CHANGES_REQUESTED", "APPROVED", "COMMENTED"]);
});

test("an update from the base through pr_stabilize is nobody's commit", async () => {
  const scene = await Scene.open(stack);
  const bob = await scene.reviewer("bob");
  await stack.alice.branch("main", scene.pull.repo).push({ "NOTES.md": "News.\n" });
  await stack.settle();

  const { status, headSha } = await scene.call(bob, "pr_stabilize", { force: true });
  expect(status).toBe("updated");
  await scene.call(bob, "review_claim");
  await scene.complete(bob, "approve", { reviewedSha: headSha });
  expect(await scene.states()).toEqual(["APPROVED"]);
});

test("an approval through the GitHub toolset is a comment too, once its person has pushed", async () => {
  const scene = await Scene.open(stack);
  await pushUnderAlicesName(scene);
  await scene.fix("let total = 0;");
  const bob = await withToolsets(stack, "bob");

  const { result } = await bob.confirm(await bob.pull("approve", { ...scene.pull.ref, headSha: scene.pull.headSha }));
  expect(result).toMatchObject({ status: "posted", withheld: "bob has commits in it" });
  expect(await scene.states()).toEqual(["COMMENTED"]);
});

test.each([
  ["approve", { status: "resolved" }],
  ["comment", { status: "still-open", blocking: false }],
])("a reviewer who has pushed cannot end another's blocker with %s and %o", async (event, stated) => {
  const scene = await Scene.open(stack);
  const [bob, carol] = [await scene.reviewer("bob"), await scene.reviewer("carol")];
  await scene.review(carol, "request-changes", [blocker("nan")]);
  await scene.pull.as(stack.bob).push(source("let total = 0;"));
  await stack.settle();

  expect((await scene.review(bob, event, [{ id: "nan", ...stated }])).note).toContain("findings stand as they were");
  expect(await scene.blockers()).toContain("review-blocker");

  await scene.review(carol, "approve", [{ id: "nan", status: "resolved" }]);
  expect(await scene.blockers()).not.toContain("review-blocker");
});
