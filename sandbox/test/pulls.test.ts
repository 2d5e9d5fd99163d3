import { expect, test } from "vitest";
import { replyProblems, webhookProblems } from "./official-schemas.ts";
import { Scene } from "./scene.ts";
import { call, graphql, ok, sandbox, statusOf, webhookTitles } from "./stage.ts";

test("the official schemas refuse a wrong shape", () => {
  expect(replyProblems("GET", "/repos/a/b/pulls/1", 200, {})).toContain(" must have required property 'head'");
  expect(webhookProblems({ name: "push", payload: {} })).toContain("push:  must have required property 'ref'");
});

test("files show renames, and no patch for a binary", async () => {
  const scene = await Scene.create({ "src/auth.ts": "secret\n" });
  await scene.propose("topic", {
    "src/auth.ts": null,
    "docs/auth.md": "secret\n",
    "logo.png": "\0",
    "z é.txt": "++ a\n",
  });

  const files = await ok("bob", `GET ${scene.api}/pulls/1/files`);
  expect(files.map((file) => [file.filename, file.previous_filename, file.patch])).toEqual([
    ["docs/auth.md", "src/auth.ts", undefined],
    ["logo.png", undefined, undefined],
    ["z é.txt", undefined, "@@ -0,0 +1 @@\n+++ a"],
  ]);
  expect(await ok("bob", `GET ${scene.api}/pulls/1`, undefined, { accept: "application/vnd.github.diff" })).toContain(
    "rename from src/auth.ts",
  );
  expect(await ok("bob", `GET ${scene.api}/compare/main...topic`)).toMatchObject({ status: "ahead", ahead_by: 1 });
  expect(await ok("bob", `GET ${scene.api}/pulls/1/commits`)).toHaveLength(1);
});

test("the list of files stops at 3,000 without saying so", async () => {
  const scene = await Scene.create();
  await scene.propose("topic", Object.fromEntries(Array.from({ length: 3001 }, (_, index) => [`f/${index}`, "x"])));

  expect((await call("bob", `GET ${scene.api}/pulls/1/files?per_page=500`)).headers.get("link")).toContain(
    'page=30>; rel="last"',
  );
  expect(await ok("bob", `GET ${scene.api}/pulls/1/files?per_page=100&page=31`)).toEqual([]);
  expect(await scene.pull("changedFiles")).toEqual({ changedFiles: 3001 });
});

test("a conflict sends no event of its own, and is unknown when first asked", async () => {
  const scene = await Scene.create();
  await scene.propose();
  expect(await scene.mergeState()).toBe("CLEAN");

  await scene.commit("main", { "topic.txt": "other\n" });
  expect(await webhookTitles()).toEqual(["push"]);
  expect(await scene.pull("mergeable")).toEqual({ mergeable: "UNKNOWN" });
  expect(await scene.mergeState()).toBe("DIRTY");
  expect(await statusOf("bob", `PUT ${scene.api}/pulls/1/merge`)).toBe(405);
  expect(await statusOf("bob", `PUT ${scene.api}/pulls/1/update-branch`)).toBe(422);
});

test("closing, reopening, a new base and a draft each send their event", async () => {
  const scene = await Scene.create();
  await scene.branch("release");
  await scene.propose();
  expect(await statusOf("alice", `POST ${scene.api}/pulls`, { title: "Twin", head: "acme:topic", base: "main" })).toBe(
    422,
  );

  for (const change of [{ state: "closed" }, { state: "open" }, { base: "release" }])
    await ok("alice", `PATCH ${scene.api}/pulls/1`, change);
  const { id } = await scene.pull("id");
  for (const mutation of ["convertPullRequestToDraft", "markPullRequestReadyForReview"]) {
    await graphql("alice", `mutation { ${mutation}(input: { pullRequestId: "${id}" }) { pullRequest { isDraft } } }`);
  }

  expect(await webhookTitles()).toEqual(
    ["closed", "converted_to_draft", "edited", "ready_for_review", "reopened"].map(
      (action) => `pull_request.${action}`,
    ),
  );
  expect(await ok("bob", `GET ${scene.api}/pulls?base=release&head=acme:topic`)).toHaveLength(1);
});

test("comments and labels move updatedAt; checks and resolving a thread do not", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  await ok("bob", `POST ${scene.api}/pulls/1/comments`, { commit_id: sha, path: "topic.txt", line: 1, body: "Why?" });
  const { updatedAt, reviewThreads } = await scene.pull("updatedAt reviewThreads(first: 1) { nodes { id } }");

  sandbox.advance(2000);
  await scene.check(sha, "test", "success");
  await graphql(
    "bob",
    `mutation { resolveReviewThread(input: { threadId: "${reviewThreads.nodes[0].id}" }) { thread { id } } }`,
  );
  expect(await webhookTitles()).toContain("pull_request_review_thread.resolved");
  expect(await scene.pull("updatedAt")).toEqual({ updatedAt });

  await ok("bob", `POST ${scene.api}/issues/1/labels`, ["needs work"]);
  expect(await scene.pull("updatedAt")).not.toEqual({ updatedAt });
  expect(await ok("bob", `DELETE ${scene.api}/issues/1/labels/Needs%20Work`)).toEqual([]);
  expect(await statusOf("bob", `DELETE ${scene.api}/issues/1/labels/needs%20work`)).toBe(404);
});

test("a check on a fork's head names no pull request", async () => {
  const scene = await Scene.create();
  await ok("bob", `POST ${scene.api}/forks`);
  const { commit } = await ok("bob", `PUT /repos/bob/${scene.name}/contents/a`, { message: "Add", content: "" });
  await ok("bob", `POST ${scene.api}/pulls`, { title: "From a fork", head: "bob:main", base: "main" });

  expect((await scene.check(commit.sha, "test")).pull_requests).toEqual([]);
  expect(await scene.pull("isCrossRepository")).toEqual({ isCrossRepository: true });
});

test("issues are edited, listed and searched", async () => {
  const scene = await Scene.create();
  await ok("bob", `POST ${scene.api}/milestones`, { title: "v1" });
  await ok("bob", `POST ${scene.api}/issues`, {
    title: "Crash on start",
    labels: ["bug"],
    assignees: ["carol"],
    milestone: 1,
  });
  await ok("bob", `POST ${scene.api}/issues`, { title: "Slow start" });
  await ok("bob", `PATCH ${scene.api}/issues/2`, { state: "closed", body: "Gone" });
  const { id } = await ok("bob", `POST ${scene.api}/issues/1/comments`, { body: "Seen" });
  await ok("bob", `PATCH ${scene.api}/issues/comments/${id}`, { body: "Seen twice" });
  expect(await ok("bob", `GET ${scene.api}/issues/comments`)).toMatchObject([{ body: "Seen twice" }]);
  await ok("bob", `DELETE ${scene.api}/issues/comments/${id}`);

  const react = () => statusOf("bob", `POST ${scene.api}/issues/1/reactions`, { content: "eyes" });
  expect([await react(), await react()]).toEqual([201, 200]);
  expect(await ok("bob", `GET ${scene.api}/issues?labels=bug&assignee=carol`)).toMatchObject([
    { number: 1, milestone: { title: "v1" } },
  ]);

  const search = `GET /search/issues?q=${encodeURIComponent(`repo:${scene.fullName} is:issue start -label:bug`)}`;
  expect((await ok("bob", search)).items).toMatchObject([{ number: 2 }]);
  expect(await statusOf("mallory", search)).toBe(422);
});
