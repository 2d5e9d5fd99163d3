import * as fc from "fast-check";
import { expect, test } from "vitest";
import { wholeFile } from "./change.ts";
import { buildStory } from "./story.ts";

const file = (path, length = 3) => wholeFile(path, "x\n".repeat(length), "added");
const pathsOf = (files, { steps }) => steps.map(({ sections }) => sections.map(({ file }) => files[file].path));

test("each change is set beside its tests, in the usual spellings", () => {
  const steps = [
    ["src/cart.ts", "src/cart.test.ts"],
    ["app/price.py", "tests/test_price.py"],
    ["tax.go", "tax_test.go"],
    ["main/Order.java", "test/OrderTest.java"],
    ["web/index.ts", "web/index.spec.ts"],
    ["api/index.ts", "api/index.spec.ts"],
    ["latest.ts"],
    ["test/alone.ts"],
  ];
  const files = steps.flat().map((path) => file(path));

  expect(pathsOf(files, buildStory(files, []))).toEqual(steps);
});

test("the agent's order comes first, and what it names in vain is reported", () => {
  const files = [file("a.ts"), file("b.ts", 30)];
  const story = buildStory(files, [{ text: "First", files: ["./b.ts:10-20", "gone.ts", "a.ts:50"] }]);

  expect(story.steps[0]).toMatchObject({ text: "First", sections: [{ file: 1, from: 9, to: 20 }] });
  expect(story.unmatched).toEqual(["gone.ts", "a.ts:50"]);
});

test("whatever the plan, every line and every empty file is shown exactly once", async () => {
  const names = ["a.ts", "a.test.ts", "b.ts", "test/b.ts", "c.png"];
  const place = fc.tuple(fc.constantFrom(...names), fc.option(fc.tuple(fc.nat(12), fc.nat(12))));
  const step = fc.record({
    text: fc.constant("step"),
    files: fc.array(place.map(([name, range]) => (range ? `${name}:${range.join("-")}` : name))),
  });

  const property = fc.property(
    fc.array(fc.nat(10), { minLength: 5, maxLength: 5 }),
    fc.array(step),
    (lengths, plan) => {
      const files = names.map((name, index) => file(name, lengths[index]));
      const name = (index, from, to) =>
        Array.from({ length: Math.max(1, to - from) }, (_, n) => `${index}:${from + n}`);

      const sections = buildStory(files, plan).steps.flatMap((one) => one.sections);
      const shown = sections.flatMap(({ file, from, to }) => name(file, from, to));
      expect(shown.sort()).toEqual(lengths.flatMap((length, index) => name(index, 0, length)).sort());
    },
  );

  await fc.assert(property, { seed: 8, numRuns: 200 });
});
