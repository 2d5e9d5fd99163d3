import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { decide, optionFor } from "./permissions.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "pullwire-permissions-")));
afterAll(() => rmSync(root, { recursive: true }));

const worktree = join(root, "worktree");
mkdirSync(join(worktree, "src"), { recursive: true });
mkdirSync(join(root, "home"));
symlinkSync(join(root, "home"), join(worktree, "out"));
symlinkSync(join(root, "home", "new"), join(worktree, "dangling"));

const allows = (job, call, also = []) =>
  decide({ toolCallId: "1", ...call }, { job, also, worktree, tools: ["review_claim", "pr_status"] }).allowed;
const running = (command) => ({ kind: "execute", title: "Run a command", rawInput: { command } });

test.each([
  ["read", true, true],
  ["search", true, true],
  ["think", true, true],
  ["edit", false, true],
  ["delete", false, true],
  ["move", false, true],
  ["execute", false, true],
  ["fetch", false, false],
  ["switch_mode", false, false],
  ["other", false, false],
  [undefined, false, false],
])("a tool of the kind %s: review %s, fix %s", (kind, review, fix) => {
  expect([allows("review", { kind }), allows("fix", { kind })]).toEqual([review, fix]);
});

test("--allow adds its kinds and no others", () => {
  expect(allows("review", running("npm test"), ["execute"])).toBe(true);
  expect(allows("review", { kind: "fetch" }, ["execute"])).toBe(false);
});

test.each([
  ["src/new/file.ts", true],
  [join(worktree, "src"), true],
  ["..dots", true],
  ["../home/file", false],
  [`${worktree}-other/file`, false],
  ["out/file", false],
  ["out/../file", false],
  ["missing/../out/file", false],
  ["dangling", false],
  ["~/file", false],
])("a file at %s: %s, wherever the agent names it", (path, allowed) => {
  expect(allows("review", { kind: "read", locations: [{ path }] })).toBe(allowed);
  expect(allows("fix", { kind: "edit", rawInput: { file_path: path } })).toBe(allowed);
  expect(allows("fix", { kind: "edit", content: [{ type: "diff", path, newText: "" }] })).toBe(allowed);
});

test.each([
  [{ kind: "other", title: "mcp__pullwire__review_claim" }, true],
  [{ kind: "execute", title: "mcp.pullwire.review_claim" }, true],
  [{ kind: "other", title: "review_claim (pullwire MCP Server)" }, true],
  [{ kind: "other", title: "review_claim(repo: acme/widgets, pr: 1)" }, true],
  [{ kind: "other", title: "tracker: pr_status" }, false],
  [{ title: "pullwire_pr_status" }, true],
  [{ title: "Call review_claim" }, true],
  [{ title: "Claim the review", name: "review_claim" }, true],
  [{ kind: "other", title: "mcp__tracker__pr_status" }, false],
  [{ kind: "other", title: "pr_status (tracker MCP Server)" }, false],
  [{ kind: "execute", title: "make review_claim" }, false],
  [{ ...running("npm test"), title: "mcp__pullwire__review_claim" }, false],
  [{ kind: "edit", title: "pullwire/pr_status" }, false],
  [{ kind: "read", title: "pullwire/pr_status", locations: [{ path: "out/file" }] }, false],
])("%j is Pullwire's: %s", (call, allowed) => {
  expect(allows("review", call)).toBe(allowed);
});

test.each([
  ["git diff 0a1b2c3...4d5e6f7 -- src/a.ts", true],
  ["git show HEAD~1:AGENTS.md", true],
  [["git", "log", "--oneline", "-5"], true],
  ["git push", false],
  ["git -c core.pager=less diff", false],
  ["git diff --output=a.txt", false],
  ["git diff ../a ../b", false],
  ["git diff a /b", false],
  ["git diff; npm test", false],
  ["git diff\nnpm test", false],
  ["git show $(npm test)", false],
])("a reviewer may run %j: %s", (command, allowed) => {
  expect(allows("review", running(command))).toBe(allowed);
});

test("an answer is for this once where it can be, and a refusal never picks an option that allows", () => {
  const options = ["allow_always", "allow_once"].map((kind) => ({ kind, optionId: kind, name: kind }));

  expect(optionFor({ allowed: true }, options).kind).toBe("allow_once");
  expect(optionFor({ allowed: false }, options)).toBeUndefined();
});
