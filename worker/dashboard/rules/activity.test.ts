import { expect, test } from "vitest";
import { figuresOf, fittingRange, pageOfMerges, reportOf } from "./activity.ts";

const now = Date.parse("2027-03-10T12:30:00Z");
const review = (at, ms = 0) => ({ kind: "review-completed", at: Date.parse(at), repo: "a/b", pull: "a/b#1", ms });

test("a median of an even number is the mean of the middle two, and of none is null", () => {
  const reviews = [9000, 100, 2000, 1000].map((ms) => review("2027-03-10", ms));

  expect(figuresOf(reviews)).toMatchObject({ medianReviewMs: 1500, medianClaimMs: null });
});

test("a day begins at the viewer's midnight", () => {
  const records = [review("2027-03-10T07:59:00Z"), review("2027-03-10T08:00:00Z")];
  const { series } = reportOf(records, "30d", { now, utcOffset: -480 });

  expect(series.slice(-2)).toMatchObject([
    { from: "2027-03-09T08:00:00.000Z", reviews: 1 },
    { from: "2027-03-10T08:00:00.000Z", reviews: 1 },
  ]);
});

test("the default range is the shortest that leaves nothing out", () => {
  expect(fittingRange([review("2027-03-10T12:20:00Z")], { now, utcOffset: 0 })).toBe("15m");
  expect(fittingRange([review("2027-03-10T12:20:00Z"), review("2027-03-08")], { now, utcOffset: 0 })).toBe("7d");
});

test("an empty week opens on the week", () => {
  expect(fittingRange([], { now, utcOffset: 0 })).toBe("7d");
});

test("merges of the same moment stay on one page, so that the next loses none", () => {
  const times = [...Array(49).keys(), 49, 49, 50].map((minutes) => new Date(now - minutes * 60_000).toISOString());
  const { merges, nextCursor } = pageOfMerges(times.map((at) => ({ at })));

  expect([...merges.map(({ at }) => at), ...times.filter((at) => at < nextCursor)]).toEqual(times);
});
