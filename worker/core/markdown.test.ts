import { expect, test } from "vitest";
import { codeBlock, codeSpan, plainLine } from "./markdown.ts";

test("a name cannot break out of its code span", () => {
  expect(codeSpan("a``b\n@bob")).toBe("``` a``b @bob ```");
});

test("a text cannot break out of its code block", () => {
  expect(codeBlock("a`b", "ts")).toBe("```ts\na`b\n```");
  expect(codeBlock("```\n@bob")).toBe("````\n```\n@bob\n````");
});

test.each([
  ["The cart's off-by-one (line 20), again.", "The cart's off-by-one (line 20), again."],
  ["`sum(a, b)`, twice", "`sum(a, b)`, twice"],
  ["@acme/all fixes #1 GH-2 www.example.com", "`@acme/all` fixes `#1` `GH-2` `www.example.com`"],
  ["![x](y) &#64;bob <!--", "`![x](y)` `&#64;bob` `<!--`"],
  ["1. one\n\n# two", "`1.` one `#` two"],
  ["\\`@bob` `x", "`` \\`@bob` `` `` `x ``"],
])("the line %j stays text", (line, shown) => {
  expect(plainLine(line)).toBe(shown);
});
