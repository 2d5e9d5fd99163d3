import { expect, test } from "vitest";
import { enumOf } from "./mergeability.ts";
import { threadsThatFit } from "./snapshot.ts";

const threadsOf = (...totals) => totals.map((total) => ({ comments: { total } }));

test("threads are read in order, as far as they hold 5,000 comments together", () => {
  expect(threadsThatFit(threadsOf(4000, 1000))).toEqual(threadsOf(4000, 1000));
  expect(threadsThatFit(threadsOf(4000, 1001, 1))).toEqual(threadsOf(4000));
});

test("GitHub's states get our spelling, and a new one is unknown", () => {
  const states = enumOf("clean", "has-hooks");

  expect(["CLEAN", "HAS_HOOKS", "SOMETHING_NEW"].map((raw) => states.parse(raw))).toEqual([
    "clean",
    "has-hooks",
    "unknown",
  ]);
});
