import { expect, test } from "vitest";
import { check, HEAD, judged, NOW } from "../../../test/support/judged.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import { refusals } from "../../merge/rules/index.ts";
import { takeFlakes, withFlake } from "./flakes.ts";
import { planFor } from "./pull-failures.ts";

const workflow = { id: 1, event: "pull_request", suiteId: 5 };
const job = (state, id = 1, facts = {}) => check("test", state, { id, workflow, ...facts });
const flake = { job: "test", fingerprint: "reset", at: NOW - DAY };
const known = { check: job("failed"), failedAt: NOW, cause: { fingerprint: "reset", tests: [] } };

/** One failure, whose log has been read and shows a known flake. */
function planned({ pull = {}, failure = {}, flakes = [flake], now = NOW } = {}) {
  const facts = { pull: { checks: [job("failed")], ...pull }, context: { flakes }, now };
  const record = { sha: HEAD, failures: [{ ...known, ...failure }] };
  const plan = planFor({ ...judged(facts), record, isAwaited: true, autoMerges: false });

  const evaluation = judged({ ...facts, diagnoses: plan.diagnoses });
  return { ...plan, evaluation, diagnosis: [...plan.diagnoses.values()][0] };
}

test("a flake never passes the gate, whether it is to be re-run, was re-run or could not be", () => {
  const refused = [undefined, { accepted: true, at: NOW }, { accepted: false, at: NOW }].map((rerun) =>
    refusals(planned({ failure: { rerun } }).evaluation).map(({ code }) => code),
  );

  expect(refused).toEqual([["ci-pending"], ["ci-pending"], ["ci-failing"]]);
});

test("a re-run that GitHub refused, or never shows, is reported", () => {
  const refused = planned({ failure: { rerun: { accepted: false, at: NOW } } });
  expect(refused.evaluation.blockers[0].detail).toContain("a known flake, which could not be re-run");

  const failure = { rerun: { accepted: true, at: NOW } };
  expect(planned({ failure })).toMatchObject({ until: NOW + 10 * MINUTE, reruns: [] });
  expect(planned({ failure, now: NOW + 10 * MINUTE })).toMatchObject({
    evaluation: { ci: { state: "failing" } },
    reruns: [],
  });
});

test("only a job that is known to flake is held while its log is read", () => {
  const unread = { cause: undefined };

  expect(planned({ failure: unread }).evaluation.ci.state).toBe("pending");
  expect(planned({ failure: unread, flakes: [{ ...flake, job: "e2e" }] }).evaluation.ci.state).toBe("failing");
});

test.for([
  ["its flake is over a week old", { flakes: [{ ...flake, at: NOW - 8 * DAY }] }],
  ["neither it nor the flake gave an error", { failure: { cause: { tests: [] } }, flakes: [{ job: "test", at: NOW }] }],
  ["the base fails only a status of that name", { pull: { failingOnBase: ["test"] }, flakes: [] }],
])("a failure is this change's where %s", ([, facts]) => {
  expect(planned(facts)).toMatchObject({
    diagnosis: { fault: "change" },
    reruns: [],
    evaluation: { turn: { who: "author" } },
  });
});

test("a base whose new tip never runs the check is not waited for without end", () => {
  const base = { since: NOW, error: "same", unsettledSince: NOW };
  const turnAt = (now) => planned({ failure: { base }, flakes: [], now }).evaluation.turn.who;

  expect([turnAt(NOW + 29 * MINUTE), turnAt(NOW + 30 * MINUTE)]).toEqual(["ci", "author"]);
});

test.for([
  ["a later attempt passed", { checks: [job("passed", 2)] }, 1],
  ["the check was edited into passing", { checks: [job("passed", 1)] }, 0],
  [
    "another run passed, as after a title is changed",
    { checks: [job("failed"), job("passed", 2, { workflow: { ...workflow, suiteId: 6 } })] },
    0,
  ],
  ["another commit passed", { checks: [job("passed", 2)], headSha: "d".repeat(40) }, 0],
])("flakes found where %s", ([, pull, expected]) => {
  expect(takeFlakes(planned({ pull }).failures).flakes).toHaveLength(expected);
});

test("a repository remembers its latest hundred flakes, each once", () => {
  const seen = Array.from({ length: 300 }, (_, at) => ({ job: "test", fingerprint: String(at % 150), at }));
  const memory = seen.reduce(withFlake, []);

  expect(memory).toEqual(seen.slice(-100));
  expect(withFlake(memory, seen[299])).toEqual(memory);
});
