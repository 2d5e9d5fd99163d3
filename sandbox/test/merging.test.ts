import { expect, test } from "vitest";
import { requiredCheck, rollup, Scene } from "./scene.ts";
import { call, graphql, ok, sandbox, statusOf, webhooks, webhookTitles } from "./stage.ts";

test.for([
  ["merge", 2, 5],
  ["squash", 1, 3],
  ["rebase", 1, 4],
])("by %s", async ([method, parents, commits]) => {
  const scene = await Scene.create();
  const stale = await scene.propose();
  const sha = await scene.commit("topic", { "second.txt": "2" });
  await scene.commit("main", { "main.txt": "m" });
  expect(await statusOf("bob", `PUT ${scene.api}/pulls/1/merge`, { sha: stale })).toBe(409);

  await ok("bob", `PUT ${scene.api}/pulls/1/merge`, { sha, merge_method: method });
  const history = await ok("bob", `GET ${scene.api}/commits`);
  expect([history[0].parents.length, history.length]).toEqual([parents, commits]);
  expect((await ok("bob", `GET ${scene.api}/git/trees/main`)).tree).toHaveLength(4);
  expect(await ok("bob", `GET ${scene.api}/pulls/1`)).toMatchObject({
    merged: true,
    merge_commit_sha: history[0].sha,
    changed_files: 2,
  });
  expect(await statusOf("bob", `PUT ${scene.api}/pulls/1/merge`)).toBe(405);
});

test("a ruleset blocks everyone but those who may bypass it", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  await scene.ruleset([requiredCheck("test")], { bypass_actors: [{ actor_type: "RepositoryRole", actor_id: 5 }] });
  await scene.check(sha, "test", "failure");

  expect(await ok("bob", `GET ${scene.api}/rules/branches/main`)).toMatchObject([{ type: "required_status_checks" }]);
  expect(await scene.mergeState()).toBe("BLOCKED");
  expect(
    JSON.stringify(
      await scene.pull(rollup("contexts(first: 9) { nodes { ... on CheckRun { isRequired(pullRequestNumber: 1) } } }")),
    ),
  ).toContain('"isRequired":true');
  expect(await statusOf("bob", `PUT ${scene.api}/pulls/1/merge`)).toBe(405);
  expect(await statusOf("alice", `PUT ${scene.api}/pulls/1/merge`)).toBe(200);
});

test("classic protection wants an approval, which a push dismisses", async () => {
  const scene = await Scene.create();
  await scene.propose();
  const route = `${scene.api}/branches/main/protection`;
  expect((await call("alice", `GET ${route}`)).body.message).toBe("Branch not protected");

  await ok("alice", `PUT ${route}`, {
    enforce_admins: true,
    required_pull_request_reviews: { dismiss_stale_reviews: true },
    required_status_checks: { strict: false, contexts: [] },
  });
  expect((await call("bob", `GET ${route}`)).body.message).toBe("Not Found");
  expect(await ok("bob", `GET ${scene.api}/branches/main`)).toMatchObject({ protected: true });
  expect(await statusOf("alice", `PUT ${scene.api}/pulls/1/merge`)).toBe(405);

  await ok("bob", `POST ${scene.api}/pulls/1/reviews`, { event: "APPROVE" });
  expect(await scene.pull("reviewDecision")).toEqual({ reviewDecision: "APPROVED" });
  await scene.commit("topic", { more: "x" });
  expect(await scene.pull("reviewDecision")).toEqual({ reviewDecision: "REVIEW_REQUIRED" });
});

test("a branch that is behind is updated after the answer", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  await scene.commit("main", { "main.txt": "m" });
  await scene.ruleset([requiredCheck("test", true)]);
  expect(await scene.mergeState()).toBe("BEHIND");

  const route = `PUT ${scene.api}/pulls/1/update-branch`;
  expect(await statusOf("bob", route, { expected_head_sha: "0".repeat(40) })).toBe(422);
  expect(await statusOf("bob", route, { expected_head_sha: sha })).toBe(202);
  expect(await webhookTitles()).toEqual(["pull_request.synchronize", "push"]);
  expect(await scene.mergeState()).toBe("BLOCKED");
  expect(await ok("bob", `GET ${scene.api}/pulls/1/files`)).toMatchObject([{ filename: "topic.txt" }]);
});

test.for([
  ["success", "MERGED", "MERGE"],
  ["failure", "OPEN", "CI_FAILURE"],
])("a merge group's %s leaves the pull request %s", async ([conclusion, state, reason]) => {
  const scene = await Scene.create();
  await scene.check(await scene.propose(), "test", "success");
  await scene.ruleset([requiredCheck("test"), { type: "merge_queue" }]);
  expect(await statusOf("bob", `PUT ${scene.api}/pulls/1/merge`)).toBe(405);

  const { id } = await scene.pull("id");
  await graphql(
    "bob",
    `mutation { enqueuePullRequest(input: { pullRequestId: "${id}" }) { mergeQueueEntry { position } } }`,
  );
  const group = (await webhooks()).find(({ title }) => title === "merge_group.checks_requested").payload.merge_group;
  await scene.check(group.head_sha, "test", conclusion);

  expect((await webhooks()).find(({ title }) => title === "pull_request.dequeued").payload.reason).toBe(reason);
  expect(await scene.pull("state isInMergeQueue")).toEqual({ state, isInMergeQueue: false });
});

test("alerts are listed by cursor", async () => {
  const scene = await Scene.create();
  for (const name of ["left-pad", "lodash"])
    sandbox.openAlert(scene.fullName, { package: name, vulnerableRange: "< 2.0.0" });
  const first = await call("bob", `GET ${scene.api}/dependabot/alerts?state=open&per_page=1`);
  const second = await ok("bob", `GET ${/\/repos[^>]+/.exec(first.headers.get("link"))}`);

  expect([...first.body, ...second].map(({ number }) => number)).toEqual([2, 1]);
});

test("a queue merges in order, each on top of the one before", async () => {
  const scene = await Scene.create();
  for (const branch of ["first", "second"]) await scene.check(await scene.propose(branch), "test", "success");
  await scene.ruleset([requiredCheck("test"), { type: "merge_queue" }]);
  for (const number of [1, 2]) {
    const { id } = await scene.pull("id", number);
    await graphql(
      "bob",
      `mutation { enqueuePullRequest(input: { pullRequestId: "${id}" }) { mergeQueueEntry { id } } }`,
    );
  }

  for (const number of [1, 2]) {
    const groups = (await webhooks()).filter(({ title }) => title === "merge_group.checks_requested");
    expect(groups).toMatchObject([{ payload: { merge_group: { base_sha: await scene.tip("main") } } }]);
    await scene.check(groups[0].payload.merge_group.head_sha, "test", "success");
    expect(await scene.pull("state", number)).toEqual({ state: "MERGED" });
  }
});
