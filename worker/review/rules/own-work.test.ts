import { expect, test } from "vitest";
import { whyOwnWork } from "./own-work.ts";

const bob = { userId: 2, login: "bob", name: "pi" };
const NONE = "0".repeat(40);
const OWN = "bob has commits in it";
const UNKNOWN = "GitHub does not say who pushed its commits";

const push = (before, after, userId = 1, forced = false) => ({ before, after, userId, forced });
const opened = push(NONE, "a");

function judge(pushes, { head = {}, updates = [], truncated = [] } = {}) {
  const commits = [{ sha: "a" }, { sha: "b", signedByGitHub: true, ...head }];

  return whyOwnWork({ headSha: "b", commits, truncated }, { pushes, updates }, bob);
}

test.each([
  ["only others pushed", [push("a", "b"), opened], undefined],
  ["the reviewer made the branch with a commit", [push("a", "b"), push(NONE, "a", 2)], OWN],
  ["the reviewer's push was rebased", [push("x", "b", 1, true), push("a", "x", 2), opened], OWN],
  ["the reviewer's push is in the base by now", [push("old", "b"), push("older", "old", 2)], undefined],
  ["the reviewer pushed to an earlier branch of that name", [push(NONE, "b"), push("x", NONE, 2)], undefined],
  ["the head's push is not listed", [opened], UNKNOWN],
  ["the list ends too soon", [push("a", "b")], UNKNOWN],
  ["the list is hidden", [], UNKNOWN],
])("%s", (_, pushes, why) => {
  expect(judge(pushes)).toBe(why);
});

test("a commit in the reviewer's name counts, whoever pushed it", () => {
  expect(judge([push(NONE, "b")], { head: { authorLogin: "Bob" } })).toBe(OWN);
});

test("a commit that is missing from a list that was cut short is not taken to be in the base", () => {
  expect(judge([push("x", "b")], { truncated: ["commits"] })).toBe(UNKNOWN);
});

test("only GitHub's merge of the base is a clean update", () => {
  const pushes = [push("a", "b", 2), opened];
  const update = (...parents) => [{ before: "a", after: "b", userId: 2, parents }];

  expect(judge(pushes, { updates: update("a", "base") })).toBeUndefined();
  expect(judge(pushes)).toBe(OWN);
  expect(judge(pushes, { updates: update("a") })).toBe(OWN);
  expect(judge(pushes, { updates: update("a", "base"), head: { signedByGitHub: false } })).toBe(OWN);
});
