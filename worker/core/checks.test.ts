import { expect, test } from "vitest";
import { check, judged, NOW, OLD_HEAD, snapshot } from "../../test/support/judged.ts";
import { nextSnapshot, RERUN_WAIT } from "./next-snapshot.ts";
import { MINUTE, SECOND } from "./time.ts";

const ci = (checks, facts = {}) => judged({ ...facts, pull: { checks, ...facts.pull } }).ci;
const of = (id, suiteId, event = "pull_request") => ({ workflow: { id, event, suiteId } });
const run = (state, origin) => check("CI", state, { kind: "workflow", ...origin });

const stateOf = (word) => (word === "cancelled" ? ["failed", { cancelled: true }] : [word, {}]);

/** Runs of one workflow, oldest first, each as its own state and then its jobs' states. */
const runs = (...history) =>
  history.flatMap(([own, jobs = {}], index) =>
    [["CI", own, "workflow"], ...Object.entries(jobs)].map(([name, word, kind = "run"]) => {
      const [state, facts] = stateOf(word);
      return check(name, state, { kind, ...facts, ...of(1, index + 1) });
    }),
  );

test.for([
  ["a job fails, and its re-run passes", [check("test", "failed"), check("test", "passed")], "passing"],
  ["a job passes, and its re-run fails", [check("test", "passed"), check("test", "failed")], "failing"],
  [
    "two workflows share a job's name",
    [check("test", "failed", of(1, 1)), check("test", "passed", of(2, 2))],
    "failing",
  ],
  ["two apps share a check's name", [check("test", "failed"), check("test", "passed", { appId: 2 })], "failing"],
  [
    "a status and a run share a name",
    [check("test", "failed", { kind: "status" }), check("test", "passed")],
    "failing",
  ],
  [
    "a workflow runs on push and on pull_request, and one has ended",
    [check("test", "pending", of(1, 1, "push")), check("test", "passed", of(1, 2))],
    "pending",
  ],
  [
    "a cancelled run is listed after the one that replaced it",
    [check("test", "passed", { id: 9, ...of(1, 2) }), check("test", "failed", { id: 8, ...of(1, 1) })],
    "passing",
  ],
  [
    "a cancelled run had a job that its replacement has not reached",
    [check("deploy", "failed", of(1, 1)), run("failed", of(1, 1)), run("pending", of(1, 2))],
    "pending",
  ],
  [
    "two jobs of one run share a name, and the first fails",
    [check("test", "failed", of(1, 1)), check("test", "passed", of(1, 1)), run("failed", of(1, 1))],
    "failing",
  ],
  [
    "two jobs of one run share a name, and the first still runs",
    [check("test", "pending", of(1, 1)), check("test", "passed", of(1, 1)), run("pending", of(1, 1))],
    "pending",
  ],
  ["a job is skipped", [check("test", "skipped")], "passing"],
  ["a workflow is queued with no checks yet", [check("lint", "passed", of(1, 1)), run("pending", of(2, 2))], "pending"],
  ["a workflow is between two jobs", [check("lint", "passed", of(1, 1)), run("pending", of(1, 1))], "pending"],
  ["a workflow fails before it has a job", [check("lint", "passed"), run("failed", of(1, 1))], "failing"],
  ["one job fails while another runs", [check("lint", "failed"), check("test", "pending")], "failing"],
])("%s", ([, checks, state]) => {
  expect(ci(checks).state).toBe(state);
});

const red = ["failed", { lint: "passed", "test (ubuntu)": "failed" }];
const green = ["passed", { lint: "passed", "test (ubuntu)": "passed", deploy: "skipped" }];
const skipped = ["skipped", { test: "skipped" }];
const partly = ["passed", { lint: "passed", test: "skipped" }];
const cancelled = ["cancelled", { lint: "cancelled", test: "cancelled" }];

test.for([
  ["a failure, then a skipped run", [red, skipped], "failing"],
  ["a failure, then a run that skips that job", [red, partly], "failing"],
  ["a failure, then a skipped job of its name", [["failed", { test: "failed" }], partly], "failing"],
  ["a failure, then a run that lacks that job", [red, ["passed", { lint: "passed" }]], "failing"],
  ["a failure, then a run with no jobs", [red, ["skipped"]], "failing"],
  ["a failure, then a run that is queued", [red, ["pending"]], "pending"],
  ["a failure, a pass, and a skipped run", [red, green, skipped], "passing"],
  ["a failure, a skipped run, and a pass", [red, skipped, green], "passing"],
  ["a running job, then a skipped run", [["pending", { "test (ubuntu)": "pending" }], skipped], "pending"],
  ["a queued run, then one that skips a job", [["pending"], partly], "pending"],
  ["a run that awaits approval, then a skipped run", [["awaiting-approval"], skipped], "pending"],
  ["a run that awaits approval, then a pass", [["awaiting-approval"], green], "passing"],
  ["a run that could not start, then a skipped run", [["failed"], skipped], "failing"],
  ["a cancelled run, then a skipped run", [cancelled, skipped], "failing"],
  ["a cancelled run, then one that skips its job", [cancelled, partly], "failing"],
  ["a run cancelled before its matrix was expanded, then a pass", [cancelled, green], "passing"],
  ["a cancelled run, then one with other jobs and no skip", [cancelled, ["passed", { all: "passed" }]], "passing"],
  ["a run cancelled in the queue, then a pass", [["cancelled"], green], "passing"],
  ["a run cancelled in the queue, then a skipped run", [["cancelled"], skipped], "failing"],
  ["a pass, then a cancelled run", [green, cancelled], "failing"],
])("%s", ([, history, state]) => {
  expect(ci(runs(...history)).state).toBe(state);
});

test("a skipped run leaves a success standing", () => {
  expect(ci(runs(green, skipped))).toMatchObject({ state: "passing", succeeded: true });
});

test("an ignored job of a newer run does not hide a failure", () => {
  const checks = runs(red, ["pending", { coverage: "pending" }]);

  expect(ci(checks, { policy: { ignoreChecks: ["coverage"] } }).state).toBe("pending");
});

test.for([
  ["workflow_dispatch", "failed", "passing"],
  ["schedule", "pending", "passing"],
  ["dynamic", "failed", "passing"],
  ["pull_request_review", "awaiting-approval", "passing"],
  ["pull_request_review", "failed", "passing"],
  ["pull_request_review", "pending", "pending"],
  ["pull_request_target", "failed", "failing"],
])("beside a success, a %s run with no jobs that is %s leaves CI %s", ([event, state, expected]) => {
  expect(ci([check("test", "passed"), run(state, of(1, 1, event))]).state).toBe(expected);
});

test.for([
  ["workflow_dispatch", "passing"],
  ["pull_request_review", "failing"],
  ["dynamic", "failing"],
])("beside a success, a listed job of a %s run that failed leaves CI %s", ([event, expected]) => {
  expect(ci([check("test", "passed"), check("scan", "failed", of(1, 1, event))]).state).toBe(expected);
});

test("the author's own check can fail CI, and is no success", () => {
  const own = (state) => check("signoff", state, { kind: "status", postedBy: "alice" });

  expect([ci([own("failed")]).state, ci([own("passed")]).succeeded]).toEqual(["failing", false]);
  expect(ci([own("passed"), check("test", "passed", { postedBy: "ci[bot]" })]).succeeded).toBe(true);
});

test("a dispatched run does not show that a branch has CI", () => {
  const dispatched = snapshot({ headSha: OLD_HEAD, checks: [run("passed", of(1, 1, "workflow_dispatch"))] });

  expect(nextSnapshot(dispatched, snapshot({ checks: [] }), NOW).previousHeadHadChecks).toBe(false);
});

test("a skipped job of another run does not stand in for a failed one that vanished", () => {
  const other = check("test", "skipped", of(1, 2));
  const before = snapshot({ checks: [check("test", "failed", of(1, 1)), other] });

  expect(judged({ pull: nextSnapshot(before, snapshot({ checks: [other] }), NOW) }).ci.state).toBe("pending");
});

test("a fork's workflows that await approval are a person's turn", () => {
  const evaluation = judged({ pull: { checks: [check("cla", "passed"), run("awaiting-approval", of(1, 1))] } });

  expect([evaluation.ci.state, evaluation.turn.who]).toEqual(["pending", "person"]);
  expect(evaluation.blockers[0].detail).toContain("a maintainer must approve");
});

test("a required check that has not reported keeps CI pending, as does the same name from another app", () => {
  const rules = { requiredChecks: [{ name: "e2e", appId: 2 }] };

  expect(ci([check("test", "passed")], { rules })).toMatchObject({ state: "pending", missing: ["e2e"] });
  expect(ci([check("e2e", "passed")], { rules }).state).toBe("pending");
  expect(ci([check("e2e", "passed", { appId: 2 })], { rules }).state).toBe("passing");
});

test("an ignored check is listed and blocks nothing, unless it is required", () => {
  const checks = [check("test", "passed"), check("Coverage", "failed", of(1, 1)), run("failed", of(1, 1))];
  const policy = { ignoreChecks: ["coverage"] };

  expect(ci(checks, { policy })).toMatchObject({ state: "passing", ignored: [{ name: "Coverage" }] });
  expect(ci(checks, { policy, rules: { requiredChecks: [{ name: "Coverage" }] } }).state).toBe("failing");
});

test("a list of checks that was cut short never passes", () => {
  expect(ci([check("test", "passed")], { pull: { truncated: ["checks"] } }).state).toBe("pending");
});

test.for([
  ["seconds after a push", 5 * SECOND, false, "pending"],
  ["after the grace", 60 * SECOND, false, "none"],
  ["after the grace, where the previous head had checks", 29 * MINUTE, true, "pending"],
  ["after the longest wait, where the previous head had checks", 30 * MINUTE, true, "none"],
])("no checks %s", ([, age, previousHeadHadChecks, state]) => {
  expect(ci([], { pull: { headSeenAt: NOW - age, previousHeadHadChecks } }).state).toBe(state);
});

test("CI is absent only by a read made after the grace", () => {
  expect(ci([], { pull: { headSeenAt: NOW - 5 * MINUTE, readAt: NOW - 5 * MINUTE } }).state).toBe("pending");
});

test("two quick pushes do not forget that this branch has CI", () => {
  const second = nextSnapshot(snapshot({ headSha: OLD_HEAD }), snapshot({ headSha: "d".repeat(40), checks: [] }), NOW);

  expect(nextSnapshot(second, snapshot({ checks: [] }), NOW + SECOND).previousHeadHadChecks).toBe(true);
});

test("a failed check that vanishes is pending until it is back, or long gone", () => {
  const lint = check("lint", "passed");
  const gone = nextSnapshot(snapshot({ checks: [lint, check("test", "failed")] }), snapshot({ checks: [lint] }), NOW);
  const back = nextSnapshot(gone, snapshot({ checks: [lint, check("test", "passed")] }), NOW + SECOND);
  const deleted = nextSnapshot(gone, snapshot({ checks: [lint] }), NOW + RERUN_WAIT);

  expect([gone, back, deleted].map((pull) => judged({ pull }).ci.state)).toEqual(["pending", "passing", "passing"]);
});
