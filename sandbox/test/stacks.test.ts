import { expect, test } from "vitest";
import { Scene } from "./scene.ts";
import { asWorker, call, graphql, ok, sandbox, setFaults, statusOf, webhookTitles } from "./stage.ts";

/** Three pull requests, each on the one before, and each editing the same line. */
async function chain() {
  const scene = await Scene.create();
  const heads = [];

  for (const [base, head] of [
    ["main", "one"],
    ["one", "two"],
    ["two", "three"],
  ]) {
    await ok("alice", `POST ${scene.api}/git/refs`, { ref: `refs/heads/${head}`, sha: await scene.tip(base) });
    heads.push(await scene.commit(head, { "layer.txt": `${head}\n` }));
    await ok("alice", `POST ${scene.api}/pulls`, { title: head, head, base });
  }

  return { scene, api: scene.api, heads };
}

async function stacked() {
  const made = await chain();
  await ok("alice", `POST ${made.api}/stacks`, { pull_requests: [1, 2, 3] });
  return made;
}

async function mergeAsync(api, number, request) {
  const { details } = await ok("bob", `PUT ${api}/pulls/${number}/merge-async`, request);
  await sandbox.idle();
  return ok("bob", `GET ${api}/pulls/${number}/merge-async/${details.uuid}`);
}

const stackQuery = (api) =>
  `{ repository(owner: "acme", name: "${api.split("/").at(-1)}") { pullRequest(number: 2) { stack { baseRefName size } } } }`;

test("a stack is made, extended, found and dissolved", async () => {
  const { api } = await chain();
  await webhookTitles();
  expect(await statusOf("alice", `POST ${api}/stacks`, { pull_requests: [1, 3] })).toBe(422);
  expect(await statusOf("alice", `POST ${api}/stacks`, { pull_requests: [1, 9] })).toBe(422);

  await ok("alice", `POST ${api}/stacks`, { pull_requests: [1, 2] });
  await ok("alice", `POST ${api}/stacks/1/add`, { pull_requests: [3] });
  expect(await webhookTitles()).toEqual(Array(3).fill("pull_request.stacked"));
  expect(await ok("bob", `GET ${api}/stacks?pull_request=3`)).toMatchObject([await ok("bob", `GET ${api}/stacks/1`)]);
  expect((await ok("bob", `GET ${api}/pulls/2`)).stack).toMatchObject({ base: { ref: "main" }, position: 2, size: 3 });
  expect((await graphql("bob", stackQuery(api))).data.repository.pullRequest.stack).toEqual({
    baseRefName: "main",
    size: 3,
  });

  expect(await statusOf("alice", `POST ${api}/stacks/1/unstack`)).toBe(204);
  expect(await statusOf("bob", `PUT ${api}/pulls/1/merge`)).toBe(200);
});

test("a member takes neither a plain merge nor another base", async () => {
  const { api } = await stacked();

  expect(await statusOf("bob", `PUT ${api}/pulls/1/merge`)).toBe(403);
  expect(await statusOf("alice", `PATCH ${api}/pulls/2`, { base: "main" })).toBe(422);
});

test("after the bottom layer merges, the rest are retargeted and rebased", async () => {
  const { api, heads } = await stacked();
  expect((await mergeAsync(api, 1, { sha: heads[1] })).status).toBe("failed");
  expect((await mergeAsync(api, 1, { sha: heads[0], merge_method: "squash" })).status).toBe("merged");

  const [second, third] = await Promise.all([2, 3].map((number) => ok("bob", `GET ${api}/pulls/${number}`)));
  expect([second.base.ref, second.commits, third.base.ref, third.commits]).toEqual(["main", 1, "two", 1]);
  expect(heads).not.toContain(third.head.sha);
});

test("merging a layer merges those below it, and a second request names the first", async () => {
  const { api } = await stacked();
  await setFaults({ asyncMergeDelayMs: 200 });
  const first = await call("bob", `PUT ${api}/pulls/2/merge-async`, { merge_method: "squash" });
  const second = await call("bob", `PUT ${api}/pulls/2/merge-async`);
  expect([first.status, second.status, second.body.details.uuid]).toEqual([202, 409, first.body.details.uuid]);

  await sandbox.idle();
  const { pull_requests: layers } = await ok("bob", `GET ${api}/stacks/1`);
  expect(layers.map(({ merged_at }) => merged_at !== null)).toEqual([true, true, false]);
});

test("an older server has neither the routes nor the field", async () => {
  const { api } = await chain();
  await setFaults({ noStacks: true });

  expect([await statusOf("bob", `GET ${api}/stacks`), await statusOf("bob", `PUT ${api}/pulls/1/merge-async`)]).toEqual(
    [404, 404],
  );
  expect((await graphql("bob", stackQuery(api), asWorker)).errors[0].extensions.code).toBe("undefinedField");
});

test("a change of base dismisses approvals where the rules dismiss stale ones", async () => {
  const { scene, api } = await chain();
  await scene.ruleset([
    {
      type: "pull_request",
      parameters: {
        required_approving_review_count: 1,
        dismiss_stale_reviews_on_push: true,
        require_code_owner_review: false,
        require_last_push_approval: false,
        required_review_thread_resolution: false,
      },
    },
  ]);
  await ok("carol", `POST ${api}/pulls/2/reviews`, { event: "APPROVE" });

  await ok("alice", `PATCH ${api}/pulls/2`, { base: "main" });
  expect(await ok("bob", `GET ${api}/pulls/2/reviews`)).toMatchObject([{ state: "DISMISSED" }]);
});

test("updateRefs moves a branch only from the commit that it names", async () => {
  const { api, heads } = await chain();
  const { node_id } = await ok("bob", `GET ${api}`);
  const move = (before, force) =>
    graphql(
      "bob",
      `mutation { updateRefs(input: { repositoryId: "${node_id}", refUpdates: [
        { name: "refs/heads/three", beforeOid: "${before}", afterOid: "${heads[0]}", force: ${force} }
      ] }) { __typename } }`,
    );

  expect((await move(heads[1], true)).errors).toHaveLength(1);
  expect((await move(heads[2], false)).errors).toHaveLength(1);
  expect((await move(heads[2], true)).errors).toBeUndefined();
  expect((await ok("bob", `GET ${api}/git/ref/heads/three`)).object.sha).toBe(heads[0]);
});
