import { expect, test } from "vitest";
import { inert } from "./proposal.ts";

test("markup in a reason stays text, quoted or not", () => {
  expect(inert('it is labelled "@bob"')).toBe("it is labelled `@bob`");
  expect(inert("line 2: unknown alias @bob <img>")).toBe("line 2: unknown alias `@bob` `<img>`");
  expect(inert('\\"@bob"')).toBe("`\\` `@bob`");
});
