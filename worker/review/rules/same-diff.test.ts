import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { isSameEdit } from "./same-diff.ts";

const folder = mkdtempSync(join(tmpdir(), "pullwire-same-diff-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** What git makes of a rebase of `head` from `original` onto `base`. Nothing where they conflict. */
function rebasedByGit(original, head, base) {
  for (const [name, text] of Object.entries({ original, head, base })) writeFileSync(join(folder, name), text);

  const { status, stdout } = spawnSync("git", ["merge-file", "-p", "head", "original", "base"], { cwd: folder });
  return status === 0 ? stdout.toString() : undefined;
}

const LINES = 24;
const numbered = Array.from({ length: LINES }, (_, at) => `line ${at}\n`);

const edits = (length) =>
  fc.uniqueArray(fc.record({ at: fc.nat(length - 1), kind: fc.constantFrom("replace", "insert", "remove") }), {
    minLength: 1,
    maxLength: 3,
    selector: ({ at }) => at,
  });

function edited(lines, changes, by) {
  const changed = lines.map((line, at) => {
    const added = `${by} ${at}\n`;
    const { kind } = changes.find((change) => change.at === at) ?? {};
    return { replace: added, insert: line + added, remove: "" }[kind] ?? line;
  });

  return changed.join("");
}

const slips = [
  (text) => text.replace("\n", " \n"),
  (text) => text.replace("\n", "\r\n"),
  (text) => text.replace(" ", "\t"),
  (text) => text.slice(0, -1),
  (text) => `${text}\n`,
  (text) => text.replace(/^(.*\n)(.*\n)/, "$2$1"),
];

test("the edit is the same exactly where git rebases it cleanly, and with nothing slipped in", async () => {
  const outcomes = { clean: 0, conflict: 0 };

  const property = fc.property(edits(LINES), edits(LINES), (own, others) => {
    // Git takes a line that both removed as no conflict, though the diff is then smaller.
    fc.pre(!own.some(({ at, kind }) => kind === "remove" && others.some((one) => one.at === at && one.kind === kind)));

    const earlier = { before: numbered.join(""), after: edited(numbered, own, "own") };
    const base = edited(numbered, others, "base");
    const rebased = rebasedByGit(earlier.before, earlier.after, base);
    outcomes[rebased === undefined ? "conflict" : "clean"]++;

    if (rebased === undefined) {
      const resolved = edited(numbered, [...own, ...others], "own");
      expect(isSameEdit(earlier, { before: base, after: resolved })).toBe(false);
      return;
    }

    expect(isSameEdit(earlier, { before: base, after: rebased })).toBe(true);
    for (const slip of slips) expect(isSameEdit(earlier, { before: base, after: slip(rebased) })).toBe(false);
  });

  await fc.assert(property, { seed: 17, numRuns: 120 });
  expect(Math.min(outcomes.clean, outcomes.conflict)).toBeGreaterThan(20);
});

test("a hunk that moves to another function with the same lines around it is another edit", async () => {
  const body = ["a();\n", "b();\n", "c();\n", "check();\n", "c();\n", "b();\n", "a();\n"];
  const file = (names, unchecked) =>
    names.flatMap((name) => [`function ${name}\n`, ...(name === unchecked ? body.toSpliced(3, 1) : body)]).join("");

  const property = fc.property(fc.shuffledSubarray([0, 1, 2, 3], { minLength: 2 }), fc.nat(4), ([from, to], at) => {
    const names = [0, 1, 2, 3];
    const [original, grown] = [file(names), file(names.toSpliced(at, 0, "new"))];
    const earlier = { before: original, after: file(names, from) };
    const later = (unchecked) => ({ before: grown, after: file(names.toSpliced(at, 0, "new"), unchecked) });

    expect(isSameEdit(earlier, later(from))).toBe(true);
    expect([isSameEdit(earlier, later(to)), isSameEdit(earlier, later("new"))]).toEqual([false, false]);
  });

  await fc.assert(property, { seed: 17, numRuns: 60 });
});

test("a file that the base has rewritten beyond comparing is a doubt", () => {
  const filler = (word) => Array.from({ length: 2000 }, (_, at) => `${word} ${at}\n`).join("");
  const texts = (word) => ({ before: `old\nkept\n${filler(word)}`, after: `new\nkept\n${filler(word)}` });

  expect(isSameEdit(texts("one"), texts("other"))).toBe(false);
});
