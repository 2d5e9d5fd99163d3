import { expect, test } from "vitest";
import { Scene } from "./scene.ts";
import { ok, sandbox, statusOf, webhookTitles } from "./stage.ts";

test.for([
  [
    "a comment outside the diff",
    "bob",
    {
      event: "COMMENT",
      comments: [
        { path: "topic.txt", line: 1, body: "In" },
        { path: "topic.txt", line: 9, body: "Out" },
      ],
    },
  ],
  ["an approval of one's own", "alice", { event: "APPROVE" }],
  ["a body too long", "bob", { event: "COMMENT", body: "x".repeat(65_537) }],
])("%s costs the whole review", async ([, who, review]) => {
  const scene = await Scene.create();
  await scene.propose();

  expect(await statusOf(who, `POST ${scene.api}/pulls/1/reviews`, review)).toBe(422);
  expect(await ok(who, `GET ${scene.api}/pulls/1/reviews`)).toEqual([]);
});

test("a pending review is private, and blocks its author's next", async () => {
  const scene = await Scene.create();
  await scene.propose();
  const route = `${scene.api}/pulls/1/reviews`;
  const { id } = await ok("bob", `POST ${route}`, { comments: [{ path: "topic.txt", position: 1, body: "Hm" }] });

  expect(await scene.pull("reviews { totalCount } reviewThreads { totalCount }")).toEqual({
    reviews: { totalCount: 0 },
    reviewThreads: { totalCount: 0 },
  });
  expect(await statusOf("bob", `POST ${route}`, { event: "APPROVE" })).toBe(422);

  await ok("bob", `POST ${route}/${id}/events`, { event: "REQUEST_CHANGES" });
  await ok("carol", `PUT ${route}/${id}/dismissals`, { message: "Settled" });
  expect(await webhookTitles()).toEqual([
    "pull_request_review.dismissed",
    "pull_request_review.submitted",
    "pull_request_review_comment.created",
  ]);
});

test("any review clears a request, even a reply; a changed line outdates its thread", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  const { id } = await ok("carol", `POST ${scene.api}/pulls/1/comments`, {
    commit_id: sha,
    path: "topic.txt",
    line: 2,
    body: "Why?",
  });
  await ok("alice", `POST ${scene.api}/pulls/1/requested_reviewers`, {
    reviewers: ["Bob"],
    team_reviewers: ["maintainers"],
  });
  await ok("bob", `POST ${scene.api}/pulls/1/comments/${id}/replies`, { body: "Agreed" });
  await ok("carol", `PATCH ${scene.api}/pulls/comments/${id}`, { body: "Why so?" });
  await scene.commit("topic", { "topic.txt": "one\nthree\n" });
  expect(await ok("bob", `GET ${scene.api}/pulls/comments`)).toMatchObject([
    { body: "Why so?" },
    { in_reply_to_id: id },
  ]);

  expect(await ok("alice", `GET ${scene.api}/pulls/1/requested_reviewers`)).toEqual({ users: [], teams: [] });
  expect(
    (await scene.pull("reviewThreads(first: 9) { nodes { isOutdated line originalLine comments { totalCount } } }"))
      .reviewThreads.nodes,
  ).toEqual([{ isOutdated: true, line: null, originalLine: 2, comments: { totalCount: 2 } }]);
});

test.for(["alice", "ci[bot]", "mallory"])("%s cannot be asked to review", async (login) => {
  const scene = await Scene.create();
  await scene.propose();
  expect(await statusOf("bob", `POST ${scene.api}/pulls/1/requested_reviewers`, { reviewers: [login] })).toBe(422);
});

test("the last matching code owner is asked", async () => {
  const scene = await Scene.create({ ".github/CODEOWNERS": "* @bob\n/src/ @carol # backend\n" });
  await scene.propose("topic", { "src/.hidden/a.ts": "a" });

  expect(
    (await scene.pull("reviewRequests(first: 9) { nodes { asCodeOwner requestedReviewer { ... on User { login } } } }"))
      .reviewRequests.nodes,
  ).toEqual([{ asCodeOwner: true, requestedReviewer: { login: "carol" } }]);
});

test("a bot has two spellings, and a deleted user is null", async () => {
  const scene = await Scene.create();
  await scene.propose();
  sandbox.addUser("leaver");
  await ok("alice", `PUT ${scene.api}/collaborators/leaver`);
  for (const who of ["ci[bot]", "leaver"]) await ok(who, `POST ${scene.api}/issues/1/comments`, { body: "Hello" });
  sandbox.deleteUser("leaver");

  expect((await ok("bob", `GET ${scene.api}/issues/1/comments`)).map(({ user }) => user.login)).toEqual([
    "ci[bot]",
    "ghost",
  ]);
  expect((await scene.pull("comments(first: 9) { nodes { author { __typename login } } }")).comments.nodes).toEqual([
    { author: { __typename: "Bot", login: "ci" } },
    { author: null },
  ]);
});
