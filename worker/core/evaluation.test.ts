import { expect, test } from "vitest";
import { bob, check, codes, entry, HEAD, judged, NOW, OLD_HEAD } from "../../test/support/judged.ts";
import { entryKey } from "./feedback.ts";
import { labelChange } from "./label.ts";

const READY = "ready-for-human-review";
const wasReady = { readySha: HEAD, turn: { who: "person", since: NOW - 5000 } };
const claimed = { code: "review-claimed", detail: "", who: "reviewer", next: "", keys: [] };

test.for([
  ["nothing in the way", {}, [], "person"],
  ["no CI at all", { pull: { checks: [] } }, [], "person"],
  ["closed", { pull: { state: "closed", draft: true } }, ["closed"], "nobody"],
  ["a draft", { pull: { draft: true } }, ["draft"], "author"],
  ["failing", { pull: { checks: [check("test", "failed")] } }, ["ci-failing"], "author"],
  ["pending", { pull: { checks: [check("test", "pending")] } }, ["ci-pending"], "ci"],
  ["conflicting", { pull: { mergeable: "conflicting" } }, ["conflict"], "author"],
  [
    "conflicting when last known",
    { pull: { mergeable: "unknown", lastMergeable: "conflicting" } },
    ["conflict"],
    "author",
  ],
  ["of unknown mergeability", { pull: { mergeable: "unknown" } }, ["mergeability-unknown"], "ci"],
  ["in review", { reviewStatus: { blockers: [claimed] } }, ["review-claimed"], "reviewer"],
  [
    "commented on while CI runs",
    { pull: { comments: [entry(bob)], checks: [check("test", "pending")] } },
    ["feedback", "ci-pending"],
    "author",
  ],
  ["too long to read", { pull: { truncated: ["comments"] } }, ["truncated"], "person"],
  ["held", { override: { kind: "held", headSha: HEAD } }, ["held"], "author"],
  ["held on an earlier head", { override: { kind: "held", headSha: OLD_HEAD } }, [], "person"],
  ["waiting for a read", { stale: true }, ["unconfirmed"], "ci"],
  ["waiting for a read, and ready before", { stale: true, last: wasReady }, [], "person"],
])("%s", ([, facts, blockers, who]) => {
  const evaluation = judged(facts);

  expect([codes(evaluation.blockers), evaluation.ready, evaluation.turn.who]).toEqual([
    blockers,
    blockers.length === 0,
    who,
  ]);
});

test("mark_ready accepts what it named, and anything newer withdraws all of it", () => {
  const thanks = entry(bob);
  const override = { kind: "accepted", headSha: HEAD, keys: [entryKey(thanks)] };

  expect(judged({ override, pull: { comments: [thanks] } }).ready).toBe(true);
  expect(judged({ override, pull: { comments: [thanks, entry(bob)] } }).ready).toBe(false);
  expect(judged({ override, pull: { comments: [thanks], checks: [check("test", "failed")] } }).ready).toBe(false);
  expect(judged({ override, pull: { comments: [thanks], draft: true } }).ready).toBe(false);
  expect(judged({ override, pull: { comments: [thanks], headSha: OLD_HEAD } }).ready).toBe(false);
});

const monitors = [{ agent: { userId: 1, login: "alice", name: "claude" }, told: [] }];

test.for([
  ["ready and monitored", { monitors }, undefined, { add: READY }],
  ["ready under labelAll", { policy: { labelAll: true } }, undefined, { add: READY }],
  ["ready and unmonitored", {}, undefined, undefined],
  ["already there in other letters", { monitors, pull: { labels: [READY.toUpperCase()] } }, READY, undefined],
  [
    "added by hand where we keep it",
    { monitors, pull: { labels: [READY], draft: true } },
    undefined,
    { remove: READY },
  ],
  ["added by hand where we do not", { pull: { labels: [READY], draft: true } }, undefined, undefined],
  ["ours, after the monitor stopped", { pull: { labels: [READY], draft: true } }, READY, { remove: READY }],
  ["ours, under its former name", { monitors, pull: { labels: ["old"] } }, "old", { remove: "old" }],
  [
    "there while mergeability flickers",
    { monitors, last: wasReady, pull: { labels: [READY], mergeable: "unknown" } },
    READY,
    undefined,
  ],
])("the label: %s", ([, facts, ours, change]) => {
  expect(labelChange(judged(facts), ours)).toEqual(change);
});
