import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";
import { manifestWith } from "../support/upgrade.ts";

const stack = await startStack();
afterAll(() => stack.close());

const { sandbox } = stack;
const agent = await stack.agent("alice", { toolsets: "all" });
const codes = ({ reasons }) => reasons.map(({ code }) => code);
const createRepo = (files = {}) => stack.createRepo({ policy: { ciGraceSeconds: 0 }, files });
const expedite = (pull) => agent.call("pr_expedite", { ...pull.ref, autonomy: "auto" });

async function monitoredPull() {
  const pull = await (await createRepo()).openPull({ files: { "docs/guide.md": "Hello\n" } });
  await agent.call("pr_monitor", { action: "start", ...pull.ref });

  return { pull, ci: { repo: pull.repo, sha: pull.headSha, workflow: "CI" } };
}

async function ciOf(pull) {
  await stack.settle();
  return (await agent.call("pr_status", pull.ref)).ci;
}

test("a failed job stops the merge until it passes, whatever is skipped meanwhile", async () => {
  const { pull, ci } = await monitoredPull();
  await pull.check("lint", "success");
  await sandbox.playRun(ci, { "test (ubuntu)": "failure" });

  for (const jobs of [{ test: "skipped" }, { "test (ubuntu)": "neutral", label: "success" }]) {
    await sandbox.playRun(ci, jobs);
    expect(await ciOf(pull)).toBe("failing");
    expect(codes(await expedite(pull))).toEqual(["ci-failing"]);
  }

  await sandbox.playRun(ci, { "test (ubuntu)": "success" });
  expect(await expedite(pull)).toMatchObject({ status: "merged" });
});

test("a run that a newer one cancelled does not stop the merge", async () => {
  const { pull, ci } = await monitoredPull();
  await sandbox.playRun(ci, { test: "cancelled" });
  await sandbox.playRun(ci, { "test (ubuntu)": "success", deploy: "skipped" });

  expect(await expedite(pull)).toMatchObject({ status: "merged" });
});

test("jobs that start and pass while others run, and those of a dispatched run, take no read", async () => {
  const { pull, ci } = await monitoredPull();
  const run = sandbox.startRun(ci);
  const dispatched = sandbox.startRun({ ...ci, workflow: "Release", event: "workflow_dispatch" });
  await stack.quiet();
  const before = (await stack.requests()).length;

  for (const name of ["lint", "build", "test"]) await sandbox.reportJob(run, { name, conclusion: "success" });
  await sandbox.reportJob(dispatched, { name: "publish", conclusion: "failure" });
  await stack.quiet();
  expect((await stack.requests()).slice(before)).toEqual([]);

  sandbox.finishRun(run);
  expect(await ciOf(pull)).toBe("passing");
});

test("a dispatched run, and the empty run that Copilot's review leaves, are not the pull request's CI", async () => {
  const { pull, ci } = await monitoredPull();
  await pull.check("test", "in_progress");
  await stack.quiet();

  const dispatched = sandbox.startRun({ ...ci, workflow: "Release", event: "workflow_dispatch" });
  await sandbox.reportJob(dispatched, { name: "publish" });
  await stack.quiet();
  await pull.check("test", "success");
  expect(await ciOf(pull)).toBe("passing");

  sandbox.finishRun(dispatched, "failure");
  sandbox.startRun({ ...ci, workflow: "On review", event: "pull_request_review", awaitsApproval: true });
  expect(await ciOf(pull)).toBe("passing");
  expect(await agent.call("github_build", { action: "log", ...pull.ref })).toMatchObject({ status: "no-failed-job" });
  expect(await expedite(pull)).toMatchObject({ status: "merged" });
});

test.for([
  ["status", "statuses/{sha}", { context: "release-age", state: "success" }],
  ["check run", "check-runs", { name: "configuration", conclusion: "success" }],
])("a bot's own %s is no CI for its upgrade", async ([, route, result]) => {
  const repo = await createRepo({ "package.json": manifestWith("4.17.20") });
  const by = stack.actor("dependabot[bot]");
  const pull = await repo.openPull({ by, files: { "package.json": manifestWith("4.17.21") } });
  const approve = () => agent.call("pr_approve_dep_upgrade", { ...pull.ref, autonomy: "auto" });

  await by.rest(`POST /repos/${repo.name}/${route}`, { ...result, sha: pull.headSha, head_sha: pull.headSha });
  expect(codes(await approve())).toEqual(["no-checks"]);

  await pull.status("build", "success");
  expect(await approve()).toMatchObject({ status: "approved-and-merged" });
});
