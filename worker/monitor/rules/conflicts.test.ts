import { spawnSync } from "node:child_process";
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { conflictingFiles } from "./conflicts.ts";

const edited = (path, patch = "@@ -1 +1 @@\n-a\n+b") => ({ path, status: "modified", patch });
const certain = [edited("certain"), edited("certain", "@@ -1 +1 @@\n-a\n+c")];
const conflicts = (ours, theirs) => conflictingFiles([certain[0], ours], [certain[1], theirs]).length === 2;

test("two edits of a file conflict exactly where git says so", async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), "pullwire-conflicts-"));
  const git = (...args) => spawnSync("git", args, { cwd: folder.path, encoding: "utf8" });
  const original = Array.from({ length: 14 }, (_, index) => `line ${index}\n`);
  const edit = fc.record({ at: fc.nat(14), removed: fc.nat(2), added: fc.subarray(["x\n", "y\n"]) });
  const change = edit.filter(({ at, removed, added }) => added.length > 0 || (removed > 0 && at < 14));

  const side = (name, { at, removed, added }) => {
    writeFileSync(join(folder.path, name), original.toSpliced(at, removed, ...added).join(""));
    return edited("file", git("diff", "--no-index", "base", name).stdout.replace(/^.*?\n(?=@@)/s, ""));
  };
  writeFileSync(join(folder.path, "base"), original.join(""));

  await fc.assert(
    fc.property(change, change, (ours, theirs) => {
      const found = conflicts(side("ours", ours), side("theirs", theirs));
      expect(found).toBe(git("merge-file", "-p", "ours", "base", "theirs").status > 0);
    }),
    { seed: 1, numRuns: 80 },
  );
});

const removed = { path: "a", status: "removed" };
const renamed = (path) => ({ path, previousPath: "a", status: "renamed" });
const added = (text) => ({ path: "a", status: "added", patch: `@@ -0,0 +1 @@\n+${text}` });

test.for([
  ["an edit and a deletion", edited("a"), removed, true],
  ["two deletions", removed, removed, false],
  ["a rename and an edit", renamed("b"), edited("a"), false],
  ["two new names", renamed("b"), renamed("c"), true],
  ["two new files", added("x"), added("y"), true],
  ["the same new file", added("x"), added("x"), false],
  ["two changes of a binary file", { path: "a", status: "modified" }, { path: "a", status: "modified" }, true],
])("%s", ([, ours, theirs, expected]) => {
  expect(conflicts(ours, theirs)).toBe(expected);
});
