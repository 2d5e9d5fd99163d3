import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { languagesOf } from "./checklists.ts";

test("the language with most files comes first", () => {
  expect(languagesOf(["a.ts", "b.py", "c.pyi", "x.h", "y.CPP", "z.c"])).toEqual(["c-cpp", "python", "typescript"]);
});

test("only a file's last extension counts", () => {
  expect(languagesOf(["go", "next.js/README", "main.rs.orig", "README.md"])).toEqual([]);
});

test("each language has a checklist", () => {
  const names = languagesOf("ts js py go rs java kt swift scala hs c sol".split(" ").map((ending) => `a.${ending}`));
  const written = names.filter((name) =>
    existsSync(`${import.meta.dirname}/../../../skills/checklists/languages/${name}.md`),
  );

  expect(written).toHaveLength(12);
});
