import { expect, test } from "vitest";
import { carryDraft, placeNote } from "./anchors.ts";
import { wholeFile } from "./change.ts";

const file = (text, path = "a.ts") => wholeFile(path, text.replaceAll(" ", "\n"), "added");

function carried(before, after, startLine, line = startLine) {
  const note = placeNote([before], "note", { path: before.path, startLine, line, body: "why?" });
  if (typeof note === "string") throw new Error(note);

  return carryDraft([note], [before], [after])[0];
}

test("a note follows its lines", () => {
  expect(carried(file("a b c"), file("new a b c"), 2, 3)).toMatchObject({ lines: { start: 3, end: 4, code: "b\nc" } });
});

test("a note follows a rename", () => {
  const renamed = { ...file("a b", "b.ts"), oldPath: "a.ts" };

  expect(carried(file("a b"), renamed, 2)).toMatchObject({ path: "b.ts", lines: { start: 2 } });
});

test.each([
  ["its line changed", "a B c"],
  ["a line came between its lines", "a b new c"],
])("a note is kept and marked when %s", (_, after) => {
  expect(carried(file("a b c"), file(after), 2, 3)).toMatchObject({ outdated: true, lines: { code: "b\nc" } });
});

test("a note does not jump to another line with the same text", () => {
  expect(carried(file("one } two } three"), file("one } three"), 3, 4)).toMatchObject({ outdated: true });
});

test("only a file that is the same stays seen", () => {
  const seen = ["a.ts", "b.ts"].map((id) => ({ type: "seen" as const, id }));

  expect(carryDraft(seen, [file("a"), file("b", "b.ts")], [file("a"), file("B", "b.ts")])).toEqual([seen[0]]);
});
