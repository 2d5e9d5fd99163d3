import { expect, test } from "vitest";
import { checkFindings } from "./draft.ts";
import type { Finding, StatedFinding } from "./finding.ts";
import { noRecords, type Verdict } from "./records.ts";
import { historyOf, modeFor, owedStatus } from "./rounds.ts";

const [alice, bob, carol] = [
  { userId: 1, login: "alice", name: "second" },
  { userId: 2, login: "bob", name: "pi" },
  { userId: 3, login: "carol", name: "pi" },
];

const blocker: Finding = {
  id: "nan",
  title: "The total is NaN",
  severity: "medium",
  confidence: "confirmed",
  scope: "introduced",
  status: "open",
  blocking: true,
};
const resolved: Finding = { ...blocker, status: "resolved", blocking: false };

function verdict(sha: string, findings: Finding[], changes: Partial<Verdict> = {}): Verdict {
  const blank = { id: sha, digest: "", at: 0, claimedAt: 0, summary: "", assessments: [], replies: 0, url: "" };

  return { ...blank, agent: bob, byAuthor: changes.agent === alice, sha, event: "comment", findings, ...changes };
}

/** The problems of bob's primary review of a new head, after these verdicts. */
function problems(stated: StatedFinding[], ...verdicts: Verdict[]): string[] {
  const records = { ...noRecords, verdicts };
  const owed = owedStatus(records, bob, "new", true);

  return checkFindings(records, modeFor(records, bob, "new"), owed, stated).problems.map(({ code }) => code);
}

function fate(...verdicts: Verdict[]) {
  const finding = historyOf({ ...noRecords, verdicts })[0]?.reviews[0]?.findings[0];

  return [finding?.fate, finding?.stillBlocks];
}

test("a confirmed, open, medium finding that the change caused may block", () => {
  expect(problems([blocker])).toEqual([]);
});

test.each<Partial<Finding>>([
  { confidence: "high" },
  { severity: "low" },
  { scope: "pre-existing" },
  { scope: "accepted-risk" },
  { status: "resolved" },
  { status: "follow-up" },
])("a finding with %o may not block", (change) => {
  expect(problems([{ ...blocker, ...change }])).toEqual(["cannot-block"]);
});

test("every problem is listed at once", () => {
  const stated = [{ id: "bare" }, { ...blocker, id: "twin" }, { ...blocker, id: "twin", severity: "low" as const }];

  expect(problems(stated, verdict("a", [blocker]))).toEqual([
    "duplicate-finding",
    "incomplete-finding",
    "cannot-block",
    "status-missing",
  ]);
});

test("in convergence only a new blocker must be high", () => {
  const rounds = [verdict("a", [blocker]), verdict("b", [blocker])];
  const old = { id: "nan", status: "still-open" } as const;

  expect(problems([old, { ...blocker, id: "late" }], ...rounds)).toEqual(["late-blocker"]);
  expect(problems([old, { ...blocker, id: "late", severity: "high" }], ...rounds)).toEqual([]);
});

test("a request for changes that was withdrawn spends no round", () => {
  const verdicts = [verdict("a", [blocker]), verdict("b", [blocker]), verdict("b", [resolved])];

  expect(modeFor({ verdicts }, bob, "new")).toBe("rereview");
});

test("an accepted risk reopens only with a reason", () => {
  const accepted = verdict("a", [{ ...blocker, status: "accepted-risk", blocking: false }]);

  expect(problems([blocker], accepted)).toEqual(["reopened-risk"]);
  expect(problems([{ ...blocker, reopenedBecause: "It is now reachable." }], accepted)).toEqual([]);
});

test("twenty findings are the limit, apart from those that are owed a status", () => {
  const many = (prefix: string, length: number) =>
    Array.from({ length }, (_, index) => ({ ...blocker, id: `${prefix}${index}` }));

  expect(problems(many("new", 21))).toEqual(["too-many-findings"]);
  expect(problems([...many("old", 20), ...many("new", 20)], verdict("a", many("old", 20)))).toEqual([]);
});

test("who can close a finding", () => {
  const raised = verdict("a", [blocker]);

  expect(fate(raised, verdict("a", [resolved]))).toEqual(["resolved", false]);
  expect(fate(raised, verdict("b", [resolved], { agent: carol }))).toEqual(["resolved", false]);
  expect(fate({ ...raised, dismissed: true })).toEqual(["dismissed", false]);

  expect(fate(raised, verdict("a", [resolved], { agent: carol }))).toEqual(["open", true]);
  expect(fate(raised, verdict("b", [resolved], { agent: alice }))).toEqual(["open", true]);
});
