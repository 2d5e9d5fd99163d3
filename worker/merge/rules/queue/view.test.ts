import { expect, test } from "vitest";
import { emptyQueue } from "./records.ts";
import { viewOf } from "./view.ts";

/** A tree is named by the members that have been merged into it. */
function queueOn(tree, numbers, rest) {
  const members = numbers.map((number, place) => {
    const on = tree + numbers.slice(0, place).join("");
    return { number, enteredAt: 0, passed: [{ name: "test" }], build: { on, tree: on + number } };
  });

  return { ...emptyQueue, base: { sha: "tip", tree, passed: [], failed: [], running: [] }, members, ...rest };
}

const running = (tree, members) => ({ tree, members, purpose: "test", startedAt: 0, pull: { number: 9, url: "" } });
const failed = (tree, members) => ({ ...running(tree, members), endedAt: 1, failed: [{ name: "test" }] });
const view = (queue) => viewOf("acme/widgets", "main", queue, 2);

test("a batch no longer holds the members that landed under it, so stacked batches stay in order", () => {
  const batches = [running("b1234", [3, 4]), running("b123", [1, 2, 3])];

  expect(view(queueOn("b12", [3, 4], { batches })).batches.map(({ members }) => members)).toEqual([[3], [3, 4]]);
});

test("a search leaves out a failure whose line has changed since", () => {
  const results = [failed("b12", [1, 2]), failed("b1234", [1, 2, 3, 4])];

  expect(view(queueOn("b", [1, 2, 4], { results })).search).toMatchObject({
    suspects: [1, 2],
    results: [{ members: [1, 2] }],
  });
});

test("nobody is a suspect while the base itself fails", () => {
  const queue = queueOn("b", [1, 2], { results: [failed("b12", [1, 2])] });
  const onFailingBase = view({ ...queue, base: { ...queue.base, failed: ["test"], seenAt: 0 } });

  expect([onFailingBase.search, onFailingBase.problem.code]).toEqual([undefined, "base-failing"]);
});

test("an estimate allows for the search that is under way", () => {
  const minutes = (queue) => view(queue).members.map(({ estimate }) => Math.round(new Date(estimate) / 60_000));

  expect(minutes(queueOn("b", [1, 2, 3, 4]))).toEqual([10, 10, 10, 10]);
  expect(minutes(queueOn("b", [1, 2, 3, 4], { results: [failed("b1234", [1, 2, 3, 4])] }))).toEqual([30, 30, 30, 30]);
});
