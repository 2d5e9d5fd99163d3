import { describe, expect, test } from "vitest";
import { requiredCheck, Scene } from "./scene.ts";
import { call, installationToken, ok, sandbox, statusOf, webhooks } from "./stage.ts";

const app = await installationToken();
const onBatches = { conditions: { ref_name: { include: ["refs/heads/batch*"], exclude: [] } } };

const createBranch = (scene, name, sha) => call(app, `POST ${scene.api}/git/refs`, { ref: `refs/heads/${name}`, sha });
const merge = (scene, head, message) =>
  call(app, `POST ${scene.api}/merges`, { base: "batch", head, commit_message: message });

async function proposeFromFork(scene) {
  const fork = `/repos/${(await ok("bob", `POST ${scene.api}/forks`)).full_name}`;
  const { commit } = await ok("bob", `PUT ${fork}/contents/fork.txt`, { message: "Add", content: btoa("fork\n") });
  await ok("bob", `POST ${scene.api}/pulls`, { title: "From a fork", head: "bob:main", base: "main" });
  return commit.sha;
}

describe("building a batch", () => {
  test("a head is merged, is there already, conflicts or is missing", async () => {
    const scene = await Scene.create();
    const forked = await proposeFromFork(scene);
    const rival = await scene.propose("rival", { "fork.txt": "other\n" });
    await scene.branch("batch");

    const answers = [];
    for (const head of [forked, forked, rival, "bob:main"]) answers.push((await merge(scene, head)).status);
    expect(answers).toEqual([201, 204, 409, 404]);
  });

  test("the App opens a pull request of one signed commit, which closes with its branch", async () => {
    const scene = await Scene.create();
    const { tree } = await ok(app, `GET ${scene.api}/git/commits/${await scene.propose()}`);
    const draft = { message: "Batch", tree: tree.sha, parents: [await scene.tip("main")] };
    const { sha, verification } = await ok(app, `POST ${scene.api}/git/commits`, draft);
    await createBranch(scene, "batch", sha);

    const proposal = { title: "Batch", head: "batch", base: "main" };
    const blind = await installationToken({ permissions: { pull_requests: "write" } });
    expect(await statusOf(blind, `POST ${scene.api}/pulls`, proposal)).toBe(422);
    const { number, user } = await ok(app, `POST ${scene.api}/pulls`, proposal);
    expect([verification.verified, user.login]).toEqual([true, "pullwire[bot]"]);

    await ok(app, `DELETE ${scene.api}/git/refs/heads/batch`);
    expect(await scene.pull("state", number)).toEqual({ state: "CLOSED" });
  });

  test.for([
    [{ type: "creation" }, "creations being restricted"],
    [requiredCheck("test"), '"test" is expected'],
  ])("the rule %j forbids a new branch", async ([rule, message]) => {
    const scene = await Scene.create();
    await scene.ruleset([rule], onBatches);

    const { status, body } = await createBranch(scene, "batch", await scene.tip("main"));
    expect([status, body.message]).toEqual([422, expect.stringContaining(message)]);
  });

  test.for([
    ["required_linear_history", "merge commits"],
    ["required_signatures", "signatures"],
  ])("%s allows the branch and forbids a merge into it, with the status of a conflict", async ([type, message]) => {
    const scene = await Scene.create();
    const head = await scene.propose();
    await scene.ruleset([{ type }, { type: "deletion" }], onBatches);
    expect((await createBranch(scene, "batch", await scene.tip("main"))).status).toBe(201);

    const { status, body } = await merge(scene, head);
    expect([status, body.message]).toEqual([409, expect.stringContaining(message)]);
    expect(await statusOf(app, `DELETE ${scene.api}/git/refs/heads/batch`)).toBe(422);
  });
});

describe("runs", () => {
  test("[skip ci] starts no workflow for a push or a pull request", async () => {
    const scene = await Scene.create();
    await scene.branch("batch");
    const { sha } = (await merge(scene, await scene.propose(), "Merge [skip ci]")).body;
    const run = { repo: scene.fullName, sha, workflow: "CI" };

    expect(() => sandbox.startRun({ ...run, event: "push" })).toThrow("skip CI");
    for (const event of ["pull_request", "pull_request_target"]) await sandbox.playRun({ ...run, event }, {});

    const { workflow_runs: runs } = await ok(app, `GET ${scene.api}/actions/runs?head_sha=${sha}`);
    expect(runs.map(({ event }) => event)).toEqual(["pull_request_target"]);
  });

  test("a run is found by its whole SHA, and is cancelled after the answer", async () => {
    const scene = await Scene.create();
    const sha = await scene.propose();
    const id = sandbox.startRun({ repo: scene.fullName, sha, workflow: "CI" });
    const found = async (filter) => (await ok(app, `GET ${scene.api}/actions/runs?head_sha=${filter}`)).total_count;
    expect([await found(sha), await found(sha.slice(0, 7)), await found(`${sha},${sha}`)]).toEqual([1, 0, 0]);

    expect(await statusOf(app, `POST ${scene.api}/actions/runs/${id}/cancel`)).toBe(202);
    await webhooks();
    expect(await found(`${sha}&status=cancelled`)).toBe(1);
    expect(await statusOf(app, `POST ${scene.api}/actions/runs/${id}/cancel`)).toBe(409);
  });
});

describe("updating a branch", () => {
  const text = (first, last) => `${first}\n${"same\n".repeat(10)}${last}\n`;
  const update = (who, scene) => statusOf(who, `PUT ${scene.api}/pulls/1/update-branch`);

  test.for(["dismiss_stale_reviews_on_push", "require_last_push_approval"])(
    "under %s an approval survives only while the diff stays the same",
    async (setting) => {
      const scene = await Scene.create({ "shared.txt": text("a", "z") });
      await scene.propose("topic", { "shared.txt": text("b", "z") });
      const parameters = {
        required_approving_review_count: 1,
        dismiss_stale_reviews_on_push: false,
        require_last_push_approval: false,
        require_code_owner_review: false,
        required_review_thread_resolution: false,
        [setting]: true,
      };
      const owners = [{ actor_id: 1, actor_type: "OrganizationAdmin" }];
      await scene.ruleset([{ type: "pull_request", parameters }], { bypass_actors: owners });
      await ok("bob", `POST ${scene.api}/pulls/1/reviews`, { event: "APPROVE" });

      const decisions = [];
      for (const files of [{ "a.txt": "a\n" }, { "b.txt": "b\n" }, { "shared.txt": text("a", "y") }]) {
        await scene.commit("main", files);
        expect(await update("bob", scene)).toBe(202);
        await webhooks();
        decisions.push((await scene.pull("reviewDecision")).reviewDecision);
      }
      expect(decisions).toEqual(["APPROVED", "APPROVED", "REVIEW_REQUIRED"]);
    },
  );

  test("it takes the right to push to the head, in a fork too", async () => {
    const scene = await Scene.create();
    await proposeFromFork(scene);
    await scene.commit("main", { "a.txt": "a\n" });

    expect([await update(app, scene), await update("carol", scene), await update("bob", scene)]).toEqual([
      403, 403, 202,
    ]);
  });

  test("the head's own rules can forbid it", async () => {
    const scene = await Scene.create();
    await scene.propose("batch");
    await scene.commit("main", { "a.txt": "a\n" });
    await scene.ruleset([requiredCheck("test")], onBatches);

    expect(await update("bob", scene)).toBe(422);
  });
});

test("collaborators are listed by the least that they may do", async () => {
  const { api } = await Scene.create();
  await ok("alice", `PUT ${api}/collaborators/carol`, { permission: "maintain" });
  await ok("alice", `PUT ${api}/collaborators/mallory`, { permission: "pull" });
  const who = async (query) => (await ok(app, `GET ${api}/collaborators?${query}`)).map(({ login }) => login);

  expect(await who("permission=push")).toEqual(["alice", "bob", "carol"]);
  expect(await who("permission=maintain")).toEqual(["alice", "carol"]);
  expect(await who("affiliation=outside")).toEqual([]);
});
