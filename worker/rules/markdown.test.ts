import { expect, test } from "vitest";
import { codeBlock, codeSpan } from "./markdown.ts";

test("a name cannot break out of its code span", () => {
  expect(codeSpan("a``b\n@bob")).toBe("``` a``b @bob ```");
});

test("a text cannot break out of its code block", () => {
  expect(codeBlock("a`b", "ts")).toBe("```ts\na`b\n```");
  expect(codeBlock("```\n@bob")).toBe("````\n```\n@bob\n````");
});
