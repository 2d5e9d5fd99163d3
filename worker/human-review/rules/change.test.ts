import { expect, test } from "vitest";
import { filesOfDiff, inTreeOrder, wholeFile } from "./change.ts";

test("lines are numbered on both sides, also where their text looks like a header", () => {
  const diff =
    "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -4,2 +4,2 @@\n same\r\n--- old\n+++ new\n\\ No newline at end of file\n";

  expect(filesOfDiff(diff)[0]?.lines).toEqual([
    [4, 4, "same\r"],
    [5, 0, "-- old"],
    [0, 5, "++ new", true],
  ]);
});

test("a text that is no diff is refused, and an empty one has no files", () => {
  expect(() => filesOfDiff("fatal: not a repository\n")).toThrow("names no file");
  expect(filesOfDiff("")).toEqual([]);
});

test("a folder's folders come before its files", () => {
  const files = ["z.md", "src/a.ts", "src/b/c.ts", "A.md", "src-old/a.ts"].map((path) => wholeFile(path, "", "added"));

  expect(inTreeOrder(files).map(({ path }) => path)).toEqual([
    "src/b/c.ts",
    "src/a.ts",
    "src-old/a.ts",
    "A.md",
    "z.md",
  ]);
});
