import { expect, test } from "vitest";
import { alice, codes, HEAD, judged, NOW } from "../../test/support/judged.ts";
import { refusals } from "../merge/rules/gate/index.ts";

const TIP = "d".repeat(40);
const MOVED = "e".repeat(40);
const below = { number: 3, state: "merged", endedAt: NOW - 60_000, headSha: TIP, baseRef: "main" };
const stacked = ({ pull, ...facts } = {}) =>
  judged({ pull: { baseRef: "feature", baseSha: TIP, endedBasePulls: [below], ...pull }, ...facts });

test.for([
  ["was merged", {}],
  ["was closed", { pull: { endedBasePulls: [{ ...below, state: "closed" }] } }],
  ["was merged, though it is protected", { rules: { protected: true } }],
  ["was merged before this one was opened", { pull: { createdAt: NOW } }],
  ["was merged, and a late push followed", { pull: { baseSha: MOVED } }],
  ["was merged before this one was opened, and a late push followed", { pull: { baseSha: MOVED, createdAt: NOW } }],
  ["was merged, and mark_ready was called", { override: { kind: "accepted", headSha: HEAD, keys: [] } }],
])("a base whose pull request %s stops readiness and the merge", ([, facts]) => {
  const evaluation = stacked(facts);

  expect([codes(evaluation.blockers), codes(refusals(evaluation))]).toEqual([["base-ended"], ["base-ended"]]);
});

test("the refusal says how to merge after all", () => {
  expect(refusals(stacked())[0].detail).toMatch(/change its base to "main".*longLivedBranches/);
});

test.for([
  ["is the default branch", { context: { defaultBranch: "feature" } }],
  ["is develop", { pull: { baseRef: "develop" } }],
  ["is in longLivedBranches", { policy: { longLivedBranches: ["feature"] } }],
  ["has new commits, and is protected", { pull: { baseSha: MOVED }, rules: { protected: true } }],
  ["has an open pull request again", { pull: { basePulls: [9] }, rules: { protected: true } }],
])("a base lives on if it %s", ([, facts]) => {
  expect(refusals(stacked(facts))).toEqual([]);
});

const merged = (at, onto) => ({ state: "merged", baseSha: MOVED, merge: { by: alice, at, onto: [onto] } });

test.for([
  ["merged after the one below", { ...merged(NOW, TIP), createdAt: NOW }, /has not reached "main"/],
  ["merged in the same second as the one below", merged(below.endedAt, TIP), /has not reached "main"/],
  ["merged before the one below", merged(NOW - 90_000, HEAD), /^Nothing is left to do/],
  [
    "merged into one that was then closed",
    { ...merged(NOW - 90_000, HEAD), endedBasePulls: [{ ...below, state: "closed" }] },
    /has not reached "main"/,
  ],
  ["closed by the deletion of its base", { state: "closed", baseSha: undefined }, /base branch is gone/],
  ["closed", { state: "closed" }, /did not land/],
])("the next step for a pull request %s", ([, pull, next]) => {
  expect(stacked({ pull }).next).toMatch(next);
});
