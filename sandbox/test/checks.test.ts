import { expect, test } from "vitest";
import { rollup, Scene } from "./scene.ts";
import { call, ok, sandbox, statusOf, webhookTitles } from "./stage.ts";

test("with nothing reported there is no rollup, yet the combined status is pending", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  expect((await scene.pull(rollup("state"))).commits.nodes[0].commit.statusCheckRollup).toBeNull();
  expect(await ok("bob", `GET ${scene.api}/commits/topic/status`)).toMatchObject({
    state: "pending",
    total_count: 0,
  });

  await ok("ci[bot]", `POST ${scene.api}/statuses/${sha}`, { state: "error", context: "lint" });
  expect(await ok("bob", `GET ${scene.api}/commits/${sha}/status`)).toMatchObject({ state: "failure" });
});

test("only an App posts a check, and a re-run hides the run before it", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  expect(await statusOf("bob", `POST ${scene.api}/check-runs`, { name: "test", head_sha: sha })).toBe(403);

  await scene.check(sha, "test", "failure");
  const { id } = await scene.check(sha, "test");
  await ok("ci[bot]", `PATCH ${scene.api}/check-runs/${id}`, {
    conclusion: "success",
    output: { title: "Fine", summary: "All pass" },
  });

  expect((await ok("bob", `GET ${scene.api}/commits/${sha}/check-runs`)).check_runs).toMatchObject([
    { id, status: "completed" },
  ]);
  expect((await ok("bob", `GET ${scene.api}/commits/${sha}/check-runs?filter=all`)).total_count).toBe(2);
  expect((await ok("bob", `GET ${scene.api}/commits/${sha}/check-suites`)).check_suites).toMatchObject([
    { conclusion: "success" },
  ]);
});

test("a completed check can take another conclusion, and cannot be set back", async () => {
  const scene = await Scene.create();
  const { id } = await scene.check(await scene.propose(), "test", "success");
  const update = (changes) => ok("ci[bot]", `PATCH ${scene.api}/check-runs/${id}`, changes);

  expect(await update({ status: "in_progress" })).toMatchObject({ status: "completed", conclusion: "success" });
  expect(await update({ conclusion: "failure" })).toMatchObject({ status: "completed", conclusion: "failure" });
});

test("a check's output and a status's description are held to GitHub's limits", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  const run = (output) => statusOf("ci[bot]", `POST ${scene.api}/check-runs`, { name: "a", head_sha: sha, output });
  const status = (description) => statusOf("bob", `POST ${scene.api}/statuses/${sha}`, { state: "error", description });

  const outputs = [
    { title: "A", summary: "B" },
    { title: "A" },
    { summary: "B" },
    { title: "A", summary: "é".repeat(40_000) },
  ];
  expect(await Promise.all(outputs.map(run))).toEqual([201, 422, 422, 422]);
  expect(await Promise.all(["é".repeat(140), "a".repeat(141), "🐛"].map(status))).toEqual([201, 422, 422]);
});

test("a workflow has no checks while it awaits approval or is re-run", async () => {
  const scene = await Scene.create();
  const sha = await scene.propose();
  const state = async () => (await scene.pull(rollup("state"))).commits.nodes[0].commit.statusCheckRollup?.state;
  const run = sandbox.startRun({ repo: scene.fullName, sha, workflow: "CI", awaitsApproval: true });
  expect(await state()).toBeUndefined();

  await ok("bob", `POST ${scene.api}/actions/runs/${run}/approve`);
  await sandbox.reportJob(run, {
    name: "test",
    conclusion: "failure",
    steps: [{ name: "npm test", conclusion: "failure" }],
  });
  sandbox.finishRun(run);
  expect(await state()).toBe("FAILURE");
  expect(await webhookTitles()).toContain("workflow_run.completed");
  expect((await ok("bob", `GET ${scene.api}/actions/runs/${run}/jobs`)).jobs).toMatchObject([
    { steps: [{ number: 1 }] },
  ]);

  await ok("bob", `POST ${scene.api}/actions/runs/${run}/rerun-failed-jobs`);
  expect(await state()).toBeUndefined();
  await sandbox.reportJob(run, { name: "test", conclusion: "success" });
  sandbox.finishRun(run);
  expect((await ok("bob", `GET ${scene.api}/actions/runs?status=success`)).workflow_runs).toMatchObject([
    { run_attempt: 2 },
  ]);
});

test("a job's log is behind a link that takes no token and lasts a minute", async () => {
  const scene = await Scene.create();
  const run = sandbox.startRun({ repo: scene.fullName, sha: "main", workflow: "CI", event: "push" });
  const job = await sandbox.reportJob(run, { name: "test", conclusion: "failure", log: ["one\n", "two\n"] });
  const link = (await call("bob", `GET ${scene.api}/actions/jobs/${job}/logs`)).headers.get("location");

  expect(await (await fetch(link)).text()).toBe("one\ntwo\n");
  expect((await fetch(link, { headers: { authorization: "token x" } })).status).toBe(401);
  sandbox.advance(61_000);
  expect((await fetch(link)).status).toBe(403);
});

test("only a workflow with the trigger can be dispatched", async () => {
  const scene = await Scene.create({
    ".github/workflows/a.yml": "name: A\non: [workflow_dispatch]\n",
    ".github/workflows/b.yml": "on: push\n",
  });
  expect((await ok("bob", `GET ${scene.api}/actions/workflows`)).total_count).toBe(2);
  expect(await statusOf("bob", `POST ${scene.api}/actions/workflows/b.yml/dispatches`, { ref: "main" })).toBe(422);

  const started = await ok("bob", `POST ${scene.api}/actions/workflows/a.yml/dispatches`, {
    ref: "main",
    return_run_details: true,
  });
  const cancel = `POST ${scene.api}/actions/runs/${started.workflow_run_id}/cancel`;
  expect(await statusOf("bob", cancel)).toBe(202);
  await sandbox.idle();
  expect(await statusOf("bob", cancel)).toBe(409);
});

test("a dispatch must give the inputs that the workflow declares, and its event carries them", async () => {
  const declared = "inputs: { job: { required: true }, mode: { default: quick } }";
  const scene = await Scene.create({ ".github/workflows/a.yml": `on: { workflow_dispatch: { ${declared} } }\n` });
  const dispatch = (inputs) =>
    statusOf("bob", `POST ${scene.api}/actions/workflows/a.yml/dispatches`, { ref: "main", inputs });
  const payloads = [];
  const stop = sandbox.onEvent(({ name, payload }) => name === "workflow_dispatch" && payloads.push(payload));

  expect([await dispatch({}), await dispatch({ job: "1", more: "" }), await dispatch({ job: "1" })]).toEqual([
    422, 422, 204,
  ]);
  await sandbox.idle();
  stop();
  expect(payloads).toMatchObject([{ ref: "refs/heads/main", inputs: { job: "1", mode: "quick" } }]);
});
