import { expect, test } from "vitest";
import { MINUTE } from "../../../core/time.ts";
import { waitStart } from "./entry.ts";

test("a wait is not counted from one that ended before a pause, or before the batch was made anew", () => {
  const entry = { waiting: { since: 0, askedAt: 20 * MINUTE, forGate: true } };

  expect(waitStart(entry, 21 * MINUTE)).toBe(0);
  expect(waitStart(entry, 40 * MINUTE)).toBe(40 * MINUTE);
});
