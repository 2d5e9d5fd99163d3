import { expect, test } from "vitest";
import { codesOf, edited } from "../../../test/support/bumped.ts";
import { parsePolicy } from "../../core/policy.ts";
import { type StepLimits, stepRefusals } from "./allowed-steps.ts";
import type { Step } from "./step.ts";
import { evaluateUpgrade } from "./upgrade.ts";

const tools: StepLimits = { rules: [{ development: true, allow: "zero-minor" }] };
const all: StepLimits = { actions: true, rules: [{ allow: "zero-minor" }] };
const own = { ecosystem: "go", name: "golang.org/x/text", kind: "zero-minor" } as const;

test.each<[string, Partial<Step>, StepLimits, string?]>([
  ["a minor step", {}, {}],
  ["a 0.x minor of Go's own", own, {}],
  ["one of a look-alike", { ...own, name: "golang.org/xy/text" }, {}, "zero-minor"],
  ["one of Go's own, narrowed by policy", own, { rules: [{ ecosystem: "go", allow: "minor" }] }, "zero-minor"],
  ["one of Go's own, narrowed by the call", own, { maxStep: "minor" }, "zero-minor"],
  ["one of a tool, widened", { kind: "zero-minor", development: true }, tools],
  ["one of a library, where tools are widened", { kind: "zero-minor" }, tools, "zero-minor"],
  ["a major step, under the widest policy", { kind: "major" }, all, "major"],
  ["a pre-release, under the widest policy", { kind: "pre-release" }, all, "pre-release"],
  ["a minor step, where the call takes patches", {}, { ...all, maxStep: "patch" }, "step-not-allowed"],
  [
    "a minor step, where only the call takes it",
    {},
    { rules: [{ allow: "patch" }], maxStep: "minor" },
    "step-not-allowed",
  ],
  ["a step in another ecosystem than the rule's", {}, { rules: [{ ecosystem: "go", allow: "none" }] }],
  ["a step under two rules", {}, { rules: [{ allow: "none" }, { packages: ["@types/*"], allow: "minor" }] }],
  ["a step that a pattern misses", {}, { rules: [{ packages: ["@types/node*node", "node"], allow: "none" }] }],
  [
    "a name that Python spells otherwise",
    { ecosystem: "python", name: "Left_Pad" },
    { rules: [{ packages: ["left-*"], allow: "none" }] },
    "step-not-allowed",
  ],
  ["an indirect step, under a rule for all", { indirect: true }, { rules: [{ allow: "patch" }] }],
  [
    "an indirect step, by name",
    { indirect: true },
    { rules: [{ packages: ["*/node"], allow: "none" }] },
    "step-not-allowed",
  ],
  [
    "an action, by default",
    { ecosystem: "actions" },
    { rules: [{ ecosystem: "actions", allow: "minor" }] },
    "actions-off",
  ],
  ["an action, once allowed", { ecosystem: "actions" }, { actions: true }],
])("%s", (_what, facts, limits, expected) => {
  const step: Step = { ecosystem: "npm", name: "@types/node", from: "1.0.0", to: "1.1.0", kind: "minor", ...facts };

  expect(stepRefusals([step], limits)[0]?.code).toBe(expected);
});

test.each([
  ["package.json", '{"devDependencies":{"a":"V"}}', '{"dependencies":{"a":"V"}}'],
  ["Cargo.toml", '[dev-dependencies]\na = "V"', '[dependencies]\na = "V"'],
  ["pyproject.toml", '[dependency-groups]\ndev = ["a==V"]', '[project]\ndependencies = ["a==V"]'],
  [
    "pyproject.toml",
    '[tool.poetry.group.lint.dependencies]\na = "V"',
    '[tool.poetry.group.main.dependencies]\na = "V"',
  ],
  ["Gemfile", 'group :development, :test do\n  gem "a", "V"\nend\n', 'group :test do\nend\ngem "a", "V"\n'],
  ["Gemfile", 'gem "a", "V", group: :test', 'gem "a", "V", groups: [:test, :production]'],
  ["build.gradle", "testImplementation 'g:a:V'", "implementation 'g:a:V'"],
])("%s tells a development tool from a library (%#)", (path, ...templates) => {
  const files = templates.map((text) => edited(path, text.replace("V", "0.1.0"), text.replace("V", "0.2.0")));

  expect(files.map((file) => codesOf(evaluateUpgrade([file]), tools))).toEqual([[], ["zero-minor"]]);
});

test("a package in a lockfile is a tool only if every manifest has it as one", () => {
  const lockfile = (version: string) => `[[package]]\nname = "a"\nversion = "${version}"\nsource = "r"\n`;
  const beside = (...tables: string[]) => {
    const manifests = tables.map((table) => ({ path: `${table}/Cargo.toml`, text: `[${table}]\na = "*"` }));
    return codesOf(evaluateUpgrade([edited("Cargo.lock", lockfile("0.1.0"), lockfile("0.2.0"))], manifests), tools);
  };

  expect([beside("dev-dependencies"), beside("dev-dependencies", "dependencies"), beside()]).toEqual([
    [],
    ["zero-minor"],
    ["zero-minor"],
  ]);
});

test("no policy can allow a major step", () => {
  expect(parsePolicy([{ repo: "a/b", text: "upgrades:\n  rules:\n    - allow: major\n" }])).toEqual({
    error: expect.stringContaining("upgrades.rules[0].allow"),
  });
});
