import * as fc from "fast-check";
import { expect, test } from "vitest";
import { stallOf } from "../../core/stall.ts";
import { MINUTE } from "../../core/time.ts";
import { pageOf, sliceOf } from "./board.ts";

const NOW = 1_800_000_000_000;
const ago = (minutes) => NOW - minutes * MINUTE;

function row({ review = {}, ...changes } = {}) {
  return {
    repo: { id: 1, name: "acme/widgets" },
    number: 1,
    author: { login: "alice", bot: false },
    draft: false,
    ready: false,
    blockers: [],
    monitors: [],
    turn: { who: "author", since: ago(60) },
    review: { waitingOn: [], claims: [], ...review },
    createdAt: 0,
    updatedAt: 0,
    readAt: 0,
    ...changes,
  };
}

const failing = [{ code: "ci-failing" }];
const claims = [{ agent: "bob/claude" }];

test.each([
  ["a long wait alone", {}, undefined],
  ["a new request", { review: { requestedAt: ago(9) } }, undefined],
  ["an old request", { review: { requestedAt: ago(10) } }, "unclaimed"],
  ["an old request that is claimed", { review: { requestedAt: ago(60), claims } }, undefined],
  ["a lapsed claim", { review: { requestedAt: ago(60), lapsedAt: ago(0) } }, "claim-lapsed"],
  ["spent rounds, though claimed", { blockers: [{ code: "review-rounds-spent" }], review: { claims } }, "rounds-spent"],
  ["a new failure", { blockers: failing, turn: { who: "author", since: ago(14) } }, undefined],
  ["an old failure", { blockers: failing }, "failure-ignored"],
  ["an old conflict", { blockers: [{ code: "conflict" }] }, "failure-ignored"],
  ["a draft that fails", { blockers: failing, draft: true }, undefined],
])("%s", (_name, changes, code) => {
  expect(stallOf(row(changes), NOW)?.code).toBe(code);
});

test("pages across installations give each row once, in the order of one list", async () => {
  const facts = fc.record({
    id: fc.integer({ min: 1, max: 3 }),
    who: fc.constantFrom("person", "author", "reviewer", "ci"),
    minutes: fc.constantFrom(1, 20),
    fails: fc.boolean(),
  });

  const property = fc.property(fc.array(facts, { maxLength: 30 }), fc.integer({ min: 1, max: 7 }), (given, limit) => {
    const rows = given.map(({ id, who, minutes, fails }, number) =>
      row({
        repo: { id, name: `o${id}/r` },
        number,
        turn: { who, since: ago(minutes) },
        blockers: fails ? failing : [],
      }),
    );
    const installations = [...Map.groupBy(rows, ({ repo }) => repo.id).values()];
    const whole = pageOf([sliceOf(rows, { limit: 100 }, NOW)], { limit: 100 });

    const paged = [];
    for (let query = { limit }; query; ) {
      const slices = installations.map((own) => sliceOf(own, query, NOW));
      const { pulls, counts, nextCursor } = pageOf(slices, query);

      expect(counts).toEqual(whole.counts);
      paged.push(...pulls);
      query = nextCursor && { limit, cursor: nextCursor.split("_").map(Number) };
    }

    expect(paged).toEqual(whole.pulls);
    expect(paged).toHaveLength(rows.length);
  });

  await fc.assert(property, { seed: 7 });
});

test.each([
  ["widgets#1", [1]],
  ["#1", [1, 11]],
  ["acme/Widgets#10", [10]],
  ["https://github.com/acme/widgets/pull/1", [1]],
  ["github.com/acme/widgets/pull/10/files#diff-1", [10]],
  ["http://127.0.0.1:8787/pull/acme/widgets/1", [1]],
  ["https://github.com/acme/gadgets/pull/1", []],
  ["fix/pull", [10]],
])("the search %s finds %j", (q, numbers) => {
  const rows = [
    row({ number: 1, title: "One", labels: [] }),
    row({ number: 10, title: "Ten", labels: [], headRef: "fix/pull-to-refresh" }),
    row({ number: 11, title: "Revert #1, again", labels: [] }),
  ];

  expect(sliceOf(rows, { q, limit: 10 }, NOW).entries.map(({ json }) => JSON.parse(json).number)).toEqual(numbers);
});
