import { describe, expect, test } from "vitest";
import type { ChangedFile } from "../../core/changed-file.ts";
import { guardedPaths } from "./guarded-paths.ts";
import { sizeRefusals } from "./size.ts";
import { nonTrivial } from "./trivial.ts";

const file = (path: string, facts: Partial<ChangedFile> = {}): ChangedFile => ({
  path,
  status: "modified",
  additions: 1,
  deletions: 1,
  mode: "100644",
  previousMode: "100644",
  ...facts,
});
const codes = (reasons: { code: string }[]) => reasons.map(({ code }) => code);
const words = (text: string) => text.trim().split(/\s+/);

const trivial = words(`
  README.md README.MD docs/guide.rst manual.adoc docs/größe.md docs/commands/build.md packages/a/CHANGELOG.md
  LICENSE Licence.txt LICENSE-MIT LICENSE-APACHE-2.0 COPYING.LESSER docs/img/flow.PNG .editorconfig web/.editorconfig
`);
const trivialOnGitHub = words(".github/ISSUE_TEMPLATE/bug.yml .github/ISSUE_TEMPLATE.md .github/CONTRIBUTING.md");

const source = words(`
  src/auth.ts src/agents.ts src/codeowners.ts requirements.txt CMakeLists.txt docs/notes.txt docs/page.mdx docs/conf.py
  docs/logo.svg public/logo.png mydocs/logo.png LICENSE.js license/index.ts license-keys.txt bin/license-check
  README.md.js readme.md/index.js package-lock.json yarn.lock .gitignore .prettierrc a.editorconfig .changeset/cats.md
`);
const sourceOnGitHub = words(".github/workflows/ci.yml .github/workflows/triage.md .github/ISSUE_TEMPLATE/config.yml");

const governing = words(`
  CODEOWNERS docs/CODEOWNERS .github/CODEOWNERS .github/pullwire.yml .github/pullwire/skills/api.md
  AGENTS.md agents.MD web/AGENTS.override.md AGENT.md CLAUDE.md CLAUDE.local.md GEMINI.md QWEN.md WARP.md tools/SKILL.md
  skills/a/notes.md Prompts/fix.md docs/skills/run.sh .cursor/rules/a.mdc .cursorrules .claude .claude/commands/a.md
  .Claude/settings.json .claude-plugin/plugin.json .pi/SYSTEM.md .clinerules/a.md .windsurf/rules/a.md .kiro/steering/a.md
  .aider.conf.yml .mcp.json .github/copilot-instructions.md docs/go.instructions.md fix.prompt.md plan.chatmode.md
  plugin/agents/reviewer.md plugin/commands/ship.md .newhost/rules/a.md AGENTſ.md ＡGENTS.md AGE\u200dNTS.md CLAUDE.md.
`);

describe("what is trivial", () => {
  test.each([...trivial, ...trivialOnGitHub])("%s is", (path) => {
    expect(nonTrivial([file(path)])).toEqual([]);
  });

  test.each([...source, ...sourceOnGitHub, "a.js\n.md"])("%j is source", (path) => {
    expect(codes(nonTrivial([file("README.md"), file(path)]))).toEqual(["not-trivial"]);
  });

  test.each(governing)("%s never is", (path) => {
    expect(codes(nonTrivial([file(path)]))).toEqual(["guarded-path"]);
  });

  test.each<[string, Partial<ChangedFile>, string[]]>([
    ["added", { status: "added", previousMode: undefined }, []],
    ["removed", { status: "removed", mode: undefined }, []],
    ["renamed from prose", { status: "renamed", previousPath: "auth.md" }, []],
    ["renamed from source", { status: "renamed", previousPath: "src/auth.ts" }, ["not-trivial"]],
    ["renamed from instructions", { status: "renamed", previousPath: "AGENTS.md" }, ["guarded-path"]],
    ["renamed from nowhere", { status: "renamed" }, ["unreadable"]],
    ["a new symlink", { status: "added", mode: "120000", previousMode: undefined }, ["file-mode"]],
    ["a removed symlink", { status: "removed", mode: undefined, previousMode: "120000" }, ["file-mode"]],
    ["a submodule", { mode: "160000", previousMode: "160000" }, ["file-mode"]],
    ["made executable", { mode: "100755" }, ["file-mode"]],
    ["of unknown mode", { mode: undefined }, ["unreadable"]],
    ["of unknown earlier mode", { previousMode: undefined }, ["unreadable"]],
  ])("prose that is %s", (_name, facts, expected) => {
    expect(codes(nonTrivial([file("docs/auth.md", facts)]))).toEqual(expected);
  });

  test("an empty list is not", () => {
    expect(codes(nonTrivial([]))).toEqual(["no-changes"]);
  });
});

describe("what auto-merge leaves to a person", () => {
  test.each([...governing, ...trivialOnGitHub, ...sourceOnGitHub, ".GitHub/x"])("%s, by either path", (path) => {
    expect(codes(guardedPaths([file(path)]))).toEqual(["guarded-path"]);
    expect(codes(guardedPaths([file("a.ts", { status: "renamed", previousPath: path })]))).toEqual(["guarded-path"]);
  });

  test("a rename whose origin is unknown", () => {
    expect(codes(guardedPaths([file("a.ts", { status: "renamed" })]))).toEqual(["unreadable"]);
  });

  test("no ordinary file", () => {
    expect(guardedPaths([...trivial, ...source].map((path) => file(path)))).toEqual([]);
  });
});

test.each([
  [2, 4, []],
  [1, 4, ["too-many-files"]],
  [2, 3, ["too-many-lines"]],
  [Number.NaN, Number.NaN, ["too-many-files", "too-many-lines"]],
])("two files of two lines, against limits of %d and %d", (maxFiles, maxLines, expected) => {
  expect(codes(sizeRefusals({ files: 2, lines: 4 }, { maxFiles, maxLines }))).toEqual(expected);
});

test("a licence in a hidden folder is refused for where it is", () => {
  expect(nonTrivial([file(".github/LICENSE.md")])).toEqual([
    { code: "not-trivial", detail: expect.stringMatching(/^hidden or in a hidden folder/) },
  ]);
});
