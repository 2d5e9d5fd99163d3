import { expect, test } from "vitest";
import { check, HEAD, judged, NOW, OLD_HEAD, snapshot } from "../../test/support/judged.ts";
import { afterRead, fresh, isStale, readDueAt, withHint } from "./freshness.ts";
import { weigh } from "./hint.ts";

const { context } = judged({ policy: { ignoreChecks: ["slow"] } });
const moment = { now: NOW, watched: true };
const [lint, unit] = [check("lint", "pending"), check("unit", "pending")];
const about = (announced) => ({ urgency: "soon", sign: { kind: "check", sha: HEAD, check: announced } });

test.for([
  ["one of two pending checks passes", [lint, unit], { ...lint, state: "passed" }, false],
  ["another check starts", [lint], unit, false],
  ["the first check starts", [], unit, false],
  ["the last one passes", [lint], { ...lint, state: "passed" }, "now"],
  ["the last one that counts passes", [lint, check("slow", "pending")], { ...lint, state: "passed" }, "now"],
  ["one fails", [lint, unit], { ...lint, state: "failed" }, "now"],
  ["a check starts after all had passed", [{ ...lint, state: "passed" }], unit, "soon"],
  ["a failed check is re-run", [{ ...lint, state: "failed" }, unit], check("lint", "pending"), "soon"],
  ["a check that we never saw start passes", [], check("lint", "passed"), "soon"],
])("when %s", ([, checks, announced, read]) => {
  expect(weigh(snapshot({ checks }), about(announced), context).read).toBe(read);
});

test("the echo of a label that the snapshot shows needs no read", () => {
  const hint = (present) => ({ urgency: "soon", sign: { kind: "label", name: "Ready", present } });

  expect([true, false].map((present) => weigh(snapshot({ labels: ["ready"] }), hint(present), context).read)).toEqual([
    false,
    "soon",
  ]);
});

test("a read that lags behind its hint is repeated three times, without making callers wait", () => {
  let state = withHint(fresh, { urgency: "now", sign: { kind: "head", sha: OLD_HEAD } }, moment);
  const waits = [];

  do {
    state = afterRead(state, snapshot(), state.lastHint, moment);
    expect(isStale(state)).toBe(false);
    waits.push(readDueAt(state) && readDueAt(state) - NOW);
  } while (readDueAt(state));
  expect(waits).toEqual([500, 2000, 6000, undefined]);
});

test("a hint from before the snapshot's last change is not waited for", () => {
  const state = withHint(fresh, { urgency: "now", sign: { kind: "head", sha: OLD_HEAD }, at: NOW - 1000 }, moment);

  expect(readDueAt(afterRead(state, snapshot({ updatedAt: NOW }), 1, moment))).toBeUndefined();
});

test("a hint that comes during a read outlives it, even when an equal one came before", () => {
  const before = withHint(fresh, { urgency: "soon" }, moment);
  const during = withHint(before, { urgency: "soon" }, moment, before.lastHint);

  expect(withHint(before, { urgency: "soon" }, moment)).toBe(before);
  expect(isStale(afterRead(during, snapshot(), before.lastHint, moment))).toBe(true);
});

test("a hint that only matters to a watcher makes an unwatched pull request stale, and spends no read", () => {
  const state = withHint(fresh, { urgency: "if-attended" }, { now: NOW, watched: false });

  expect([isStale(state), readDueAt(state, false)]).toEqual([true, undefined]);
});

test("such a hint is read at once if the pull request then comes to be watched, as by a read that shows it reopened", () => {
  const state = withHint(fresh, { urgency: "if-attended" }, { now: NOW, watched: false });

  expect(readDueAt(state, true)).toBeLessThanOrEqual(NOW);
});

test("endless chatter is paced, and an urgent hint is not", () => {
  let state = fresh;
  for (let read = 0; read < 50; read++) state = afterRead(state, snapshot(), state.lastHint, moment);

  expect(readDueAt(withHint(state, { urgency: "soon" }, moment))).toBe(NOW + 5000);
  expect(readDueAt(withHint(state, { urgency: "now" }, moment))).toBe(NOW);
});
