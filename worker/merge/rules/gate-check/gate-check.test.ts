import { expect, test } from "vitest";
import { bob, check, codes, HEAD, judged, NOW, OLD_HEAD, review } from "../../../../test/support/judged.ts";
import { refusals } from "../gate/index.ts";
import { withReport, writeOrder } from "./commit.ts";
import { Verdicts } from "./report.ts";
import { verdictOf } from "./verdict.ts";

const GATE = "pullwire/gate";
const required = { policy: { gateCheck: true }, rules: { gateCheck: { name: GATE } } };

function reportOn(pulls, freeze) {
  const verdicts = [pulls].flat().map((facts, index) => ({ ...verdictOf(judged(facts)), number: index + 1 }));

  return new Verdicts(verdicts, freeze).reportAt(HEAD);
}

test.for([
  ["passed", "nothing", {}],
  ["passed", "GitHub's BLOCKED", { pull: { mergeState: "blocked" } }],
  ["passed", "a base that has moved on", { pull: { mergeState: "behind" }, policy: { mergeQueue: false } }],
  ["passed", "mergeability that is worked out anew", { pull: { mergeable: "unknown", lastMergeable: "mergeable" } }],
  ["passed", "a rule that only GitHub can judge", { rules: { unsupported: ["code_scanning"] } }],
  ["pending", "mergeability that was never known", { pull: { mergeable: "unknown" } }],
  ["pending", "running CI", { pull: { checks: [check("test", "pending")] } }],
  ["pending", "a head within its grace", { pull: { headSeenAt: NOW - 1000 } }],
  ["pending", "a missing approval", { rules: { approvals: 1 } }],
  ["pending", "a draft", { pull: { draft: true } }],
  ["failed", "failing CI", { pull: { checks: [check("test", "failed")] } }],
  ["failed", "no CI but a check of the gate's name", { pull: { checks: [check(GATE, "passed")] } }],
  ["failed", "a conflict", { pull: { mergeable: "conflicting" } }],
  ["failed", "a hold beside running CI", { pull: { labels: ["hold"], checks: [check("test", "pending")] } }],
  ["failed", "a request for changes", { pull: { reviews: [review(bob, "changes-requested")] } }],
  ["failed", "a broken policy", { context: { policyError: "line 1" } }],
])("the check has %s with %s", ([state, , facts]) => {
  expect(reportOn(facts).state).toBe(state);
});

test("it says the same from the push until the last job ends", () => {
  const stages = [
    { checks: [], headSeenAt: NOW, mergeable: "unknown" },
    { checks: [check("lint", "pending"), check("test", "pending")] },
    { checks: [check("lint", "passed"), check("test", "pending")] },
    { checks: [check("lint", "passed"), check("test", "passed")], headSeenAt: NOW - 1000 },
  ];

  expect(new Set(stages.map((pull) => JSON.stringify(reportOn({ pull })))).size).toBe(1);
});

test("it lists every reason with who must act, and opens with one that is no mere wait", () => {
  const pull = { labels: ["hold"], requests: [{ name: "bob", userId: bob.id }] };

  expect(
    reportOn({ pull, rules: { approvals: 1 }, reviewStatus: { people: { asked: [{ login: "bob", userId: 2 }] } } }),
  ).toEqual({
    state: "failed",
    title: "It is labelled `hold` (and 2 more)",
    summary: [
      "What stands in the way of merging aaaaaaa:",
      "",
      "- It is labelled `hold`. **Who must act:** alice.",
      "- It needs 1 approval of this head, and has 0. **Who must act:** bob.",
      "- A review is requested from `bob`. **Who must act:** bob.",
    ].join("\n"),
  });
});

test("names that others chose stay text, and the title fits a commit status", () => {
  const name = "@acme/all <img src=x> [a](//b) `c` **d** #1 🐛";
  const checks = Array.from({ length: 8 }, (_, index) => check(`${name} ${index}`, "failed"));
  const { title, summary } = reportOn(
    { pull: { checks } },
    { by: "bob", target: "acme", reason: `${name}\n# ${name}` },
  );
  const outsideCode = (text) => text.replace(/`[^`]*`/g, "").replaceAll("**Who must act:**", "");

  expect(summary).toContain("@acme/all <img src=x>");
  expect(outsideCode(title + summary)).not.toMatch(/[@<[*#`]/);
  expect(title.length).toBeLessThanOrEqual(140);
  expect(title).not.toMatch(/[\u{10000}-\u{10ffff}]/u);
});

test("a head is green only if every pull request that has it may merge", () => {
  expect(reportOn([{}, { pull: { baseRef: "release" } }]).state).toBe("passed");
  expect(reportOn([{}, { pull: { baseRef: "release", labels: ["hold"] } }])).toMatchObject({
    state: "failed",
    title: expect.stringMatching(/^For #2, .* labelled `hold`/),
  });
});

test("a head that contains a held pull request into the same base is red", () => {
  const above = { pull: { commits: [{ sha: OLD_HEAD }, { sha: HEAD }] } };
  const below = (facts) => ({ pull: { headSha: OLD_HEAD, ...facts } });

  expect(reportOn([above, below({ labels: ["hold"] })]).title).toContain("contains the commits of #2");
  expect(reportOn([above, below({ labels: ["hold"], baseRef: "release" })]).state).toBe("passed");
  expect(reportOn([above, below({ draft: true })]).state).toBe("passed");
});

test("the gate puts GitHub's merge state down to its own check only while that is not green", () => {
  const refused = (pull, facts = required) => codes(refusals(judged({ ...facts, pull })));

  expect(refused({ mergeState: "blocked", gateCheck: "pending" })).toEqual([]);
  expect(refused({ mergeState: "unstable", gateCheck: "failed" }, {})).toEqual([]);
  expect(refused({ mergeState: "blocked", gateCheck: "passed", baseChecked: true })).toEqual([]);
  expect(refused({ mergeState: "unstable", baseChecked: true }, {})).toEqual(["merge-state"]);
  expect(refused({ mergeState: "blocked", gateCheck: "passed" })).toEqual(["merge-state"]);
  expect(refused({ mergeState: "blocked", gateCheck: "pending" }, { policy: required.policy })).toEqual([
    "merge-state",
  ]);
});

test("a pass is withdrawn before anything that has waited longer is written", () => {
  const [passed, failed] = ["passed", "failed"].map((state) => ({ state, title: state, summary: "" }));
  const commits = [
    ["new", withReport(undefined, 1, passed, 1)],
    ["unchanged", withReport({ posted: failed }, 2, failed, 2)],
    ["withdrawn", withReport({ posted: passed }, 3, failed, 3)],
  ];

  expect(writeOrder(commits, 3).map(([sha]) => sha)).toEqual(["withdrawn", "new"]);
});
