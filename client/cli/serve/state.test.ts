import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openState } from "./state.ts";

test.each([
  ["is new", undefined, []],
  ["is empty", {}, []],
  ["holds other files", { ".gitignore": "*.log", "a.log": "", "a.md": "" }, ["state/.gitignore", "state/a.md"]],
])("git sees none of the state in a directory that %s", (_, files, seen) => {
  const checkout = mkdtempSync(join(tmpdir(), "pullwire-state-"));
  onTestFinished(() => rmSync(checkout, { recursive: true }));
  const git = (...args) => execFileSync("git", args, { cwd: checkout, encoding: "utf8" });
  git("init", "--quiet");

  const directory = join(checkout, "state");
  if (files) mkdirSync(directory);
  for (const [name, text] of Object.entries(files ?? {})) writeFileSync(join(directory, name), String(text));

  openState(directory, "sandbox").close();
  expect(git("ls-files", "--others", "--exclude-standard").split("\n").filter(Boolean)).toEqual(seen);
});
