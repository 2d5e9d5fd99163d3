import { expect, test } from "vitest";
import { type Alert, alertRefusals } from "./alerts.ts";
import type { Change } from "./ecosystem.ts";

function refusals(alert: Partial<Alert>, change: Partial<Change> = {}) {
  return alertRefusals({
    changes: [{ ecosystem: "npm", name: "left-pad", from: "^1.2.3", to: "^1.2.4", ...change }],
    alerts: [{ ecosystem: "npm", name: "left-pad", vulnerableRange: ">= 1.0.0, < 1.2.4", createdAt: 1, ...alert }],
    pushedAt: 100,
  });
}

const stands = ["security-alert"];

test.each<[string, Partial<Alert>, Partial<Change>, string[]]>([
  ["the upgrade fixes it", {}, {}, []],
  ["the fix comes later", { vulnerableRange: "< 1.2.5" }, {}, stands],
  ["its bound is inclusive", { vulnerableRange: "<= 1.2.4" }, {}, stands],
  ["it names this version", { vulnerableRange: "= 1.2.4" }, {}, stands],
  ["it starts later", { vulnerableRange: ">= 2.0, < 2.1" }, {}, []],
  ["its range is unreadable", { vulnerableRange: "all" }, {}, stands],
  ["a vulnerable copy stays locked", {}, { locked: ["1.2.4", "1.1.0"] }, stands],
  ["only a ceiling moves", {}, { to: ">=1.0 <1.6" }, stands],
  ["the new range has no floor", {}, { to: "<1.6" }, stands],
  ["it is old and on another package", { name: "other", vulnerableRange: "> 0" }, {}, []],
  ["it is in another ecosystem", { ecosystem: "pip", vulnerableRange: "> 0" }, {}, []],
  ["it is new, on any package", { name: "other", createdAt: 100 }, {}, ["new-security-alert"]],
  ["its time is unknown", { createdAt: Number.NaN }, {}, ["new-security-alert"]],
  [
    "Python spells it otherwise",
    { ecosystem: "PIP", name: "Left_Pad" },
    { ecosystem: "python", to: "==1.2.3.post1" },
    stands,
  ],
  ["a Go upgrade fixes it", { ecosystem: "go" }, { ecosystem: "go", to: "v1.2.4" }, []],
])("an alert, when %s", (_name, alert, change, expected) => {
  expect(refusals(alert, change).map(({ code }) => code)).toEqual(expected);
});

test("unreadable alerts refuse", () => {
  expect(alertRefusals({ changes: [], alerts: "unreadable", pushedAt: 0 })).toMatchObject([
    { code: "alerts-unreadable" },
  ]);
});

test("a refusal gives away nothing of the alert", () => {
  const reasons = refusals({ vulnerableRange: "< 1.2.5", createdAt: 200 });

  expect(reasons).toHaveLength(2);
  expect(JSON.stringify(reasons)).not.toMatch(/left-pad|npm|\d/);
});
