import { expect, test } from "vitest";
import { agentOf, alice, codes, HEAD, judged, NOW } from "../../../../test/support/judged.ts";
import { rebaseAdvice } from "../../../core/stack.ts";
import { strandedLayers } from "../queue/line.ts";
import { emptyQueue } from "../queue/records.ts";
import { withFirst, withMerge, withoutMember } from "../queue/transitions.ts";
import { nextLayer, stepAt } from "./layer.ts";
import { mayShareBatch } from "./sharing.ts";

const TIP = "c".repeat(40);
const autoMerge = { agent: agentOf(alice), headSha: HEAD, baseRef: "main" };
const own = { headRepo: "acme/widgets" };
const merged = { number: 6, state: "merged", endedAt: NOW, headSha: TIP, baseRef: "main" };
const fork = { headSha: HEAD, sha: TIP, cause: "squashed", paths: [], overlaps: true, guarded: false };
const landed = { parent: 6, branch: "below", tip: TIP, fork, landing: { sha: TIP, base: "main", headSha: HEAD } };

const stepOf = (facts, wishes = {}) =>
  nextLayer(judged({ policy: { autoMerge: true }, ...facts }), { watched: true, ...wishes })?.due?.step;

test.for([
  ["follows a merged parent", {}, {}, "retarget"],
  ["stays on a closed one", { endedBasePulls: [{ ...merged, state: "closed" }] }, {}, undefined],
  ["stays on a branch that has moved since", { baseSha: "d".repeat(40) }, {}, undefined],
  ["stays if it was opened after the merge", { createdAt: NOW + 1000 }, {}, undefined],
  ["stays on a protected branch", {}, { protected: true }, undefined],
  ["stays on develop", { baseRef: "develop" }, {}, undefined],
])("a child %s", ([, pull, rules, step]) => {
  expect(stepOf({ pull: { baseRef: "below", endedBasePulls: [merged], ...pull }, rules })).toBe(step);
});

test("only a branch of the repository, with auto-merge that the policy allows, is restacked", () => {
  expect(stepOf({ layer: landed, pull: own }, { autoMerge })).toBe("restack");

  expect(stepOf({ layer: landed, pull: own })).toBeUndefined();
  expect(stepOf({ layer: landed, pull: own, policy: {} }, { autoMerge })).toBeUndefined();
  expect(stepOf({ layer: landed, pull: { headRepo: "bob/widgets" } }, { autoMerge })).toBeUndefined();
});

test("a restack waits until the last push is known to be the agent's", () => {
  const evaluation = judged({ layer: { ...landed, due: { step: "restack", since: NOW } } });

  expect([stepAt(evaluation, autoMerge), stepAt(evaluation, { ...autoMerge, headSha: TIP })]).toEqual([NOW, undefined]);
});

test("a conflict that a restack is about to resolve is nobody's to fix", () => {
  const pull = { mergeable: "conflicting", lastMergeable: "conflicting" };

  expect(codes(judged({ pull, layer: { ...landed, due: { step: "restack", since: NOW } } }).blockers)).toEqual([
    "restacking",
  ]);
  expect(codes(judged({ pull, layer: landed }).blockers)).toEqual(["needs-rebase", "conflict"]);
});

test.for(["$(reboot)", "a;b", "--exec=id", "a`b`"])("the branch %s stays out of the command", (name) => {
  const { pull } = judged({ pull: { ...own, headRef: name, baseRef: name } });

  expect(rebaseAdvice(pull, HEAD)).toContain(`run \`git rebase --onto ${TIP} ${HEAD}\`,`);
});

test.for([
  ["other files, by squash", true, "b", "squash", {}],
  ["the same file, by merge", true, "a", "merge", {}],
  ["the same file, by squash", false, "a", "squash", {}],
  ["other files, by rebase", false, "b", "rebase", {}],
  ["a check that only the final base requires", false, "b", "merge", { requiredChecks: [{ name: "lint" }] }],
  ["approvals that a change of base may dismiss", false, "b", "merge", { approvalsGoStale: true }],
  ["code owners who are not known yet", false, "b", "merge", { codeOwnerReview: true }],
])("with %s, sharing a batch is %s", ([, shares, path, mergeMethod, rules]) => {
  const facts = { policy: { mergeMethod }, context: { methods: ["squash", "merge", "rebase"] } };
  const evaluation = judged({ ...facts, pull: { baseRef: "below", basePulls: [6] } });
  const changing = (changed) => ({ files: [{ path: changed }], truncated: false, behindBy: 0 });

  expect(mayShareBatch(evaluation, judged({ ...facts, rules }).context, changing(path), changing("a"))).toBe(shares);
});

test("layers stay behind their parents in the queue, and leave with them unless they merged", () => {
  const members = [{ number: 9 }, { number: 1 }, { number: 2, parent: 1 }, { number: 3, parent: 2 }];
  const queue = { ...emptyQueue, members };
  const numbers = (some) => some.map(({ number }) => number);

  expect(numbers(withFirst(queue, 2).members)).toEqual([1, 2, 9, 3]);
  expect(numbers(strandedLayers(withoutMember(queue, 1)))).toEqual([2, 3]);
  expect(strandedLayers(withMerge(queue, 1, { sha: TIP }, NOW))).toEqual([]);
});
