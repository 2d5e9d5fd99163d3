import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fitBody } from "./wording.ts";

test("any paragraphs fit GitHub's limit, and the short ones stay whole", async () => {
  const paragraph = fc.integer({ min: 1, max: 60_000 }).map((length) => "🙂".repeat(length));

  await fc.assert(
    fc.property(fc.array(paragraph, { maxLength: 30 }), (long) => {
      const body = fitBody([...long, "The last word."]);

      expect(body.length).toBeLessThanOrEqual(65_000);
      expect(body.isWellFormed()).toBe(true);
      expect(body.endsWith("The last word.")).toBe(true);
    }),
    { seed: 3, numRuns: 30 },
  );
});

test("what fits is left as it is", () => {
  expect(fitBody(["a".repeat(60_000), "b"])).toBe(`${"a".repeat(60_000)}\n\nb`);
});

test("a cut does not let a name out of its code span", () => {
  expect(fitBody([`See \`@bob ${"x".repeat(70_000)}\``])).toMatch(/^See … \[cut from/);
});
