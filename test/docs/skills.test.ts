import { globSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { packageRoot } from "../../client/cli/package.ts";
import { Connection, toolsetOf } from "../../client/local/connection.ts";
import { Toolbox } from "../../client/local/toolbox.ts";
import { promptFor } from "../../client/runner/prompt.ts";
import { JOB_TOOLS } from "../../worker/jobs/rules/tools.ts";
import { Laptop } from "../support/laptop.ts";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const { token } = await stack.agent("alice");
const connection = new Connection({ agent: "skills", url: stack.url, token });
const tools = await new Toolbox(connection, { cwd: packageRoot, trusts: () => false }).list();

const DEFAULT_TOOLSETS = ["monitor", "review", "merge"];

/** Actions such as `mark_ready` look like the names of tools. */
const values = tools.flatMap(({ inputSchema }) =>
  Object.values(inputSchema.properties ?? {}).flatMap((schema) => Object(schema).enum ?? []),
);

/** What is wrong with code that is written as `tool_name {argument, other: "value"}`. */
function faults(code: string): string[] {
  const [, name, list = ""] = /^([a-z]+(?:_[a-z]+)+)(?: \{(.*)\})?$/.exec(code) ?? [];
  if (!name || values.includes(code)) return [];

  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) return [`no tool ${name}`];

  const topLevel = list.replace(/\[.*?\]|\{.*?\}/g, "");
  return [...topLevel.matchAll(/(?:^|,) *(\w+)\??(?:: "(.*?)")?/g)].flatMap(([, key = "", value]) => {
    const schema = tool.inputSchema.properties?.[key];
    if (!schema) return [`${name} has no ${key}`];

    const choices = Object(schema).enum;
    return value && choices && !choices.includes(value) ? [`${name}'s ${key} cannot be ${value}`] : [];
  });
}

test("the check finds a wrong tool, argument or value", () => {
  expect(["pr_stats {pr}", 'pr_monitor {action: "begin", pull}'].flatMap(faults)).toEqual([
    "no tool pr_stats",
    "pr_monitor's action cannot be begin",
    "pr_monitor has no pull",
  ]);
});

describe.each(globSync("skills/*/SKILL.md", { cwd: packageRoot }))("%s", (path) => {
  const text = readFileSync(join(packageRoot, path), "utf8");
  const code = [...text.matchAll(/`([^`\n]+)`/g)].map(([, span = ""]) => span);

  test("has the name and description that hosts look for", () => {
    const frontMatter = parse(text.split("---")[1] ?? "");
    expect(frontMatter).toEqual({ name: basename(dirname(path)), description: expect.stringMatching(/^.{20,1024}$/) });
  });

  test("names a tool that is off by default only with its toolset, or as one that the agent may lack", () => {
    const unannounced = tools
      .filter(
        ({ name }) =>
          new RegExp(`\\b${name}\\b`).test(text) &&
          !new RegExp(`${name}\` if you have|if you have \`${name}`).test(text),
      )
      .map(toolsetOf)
      .filter(
        (toolset) => !DEFAULT_TOOLSETS.includes(toolset) && !new RegExp(`\`${toolset}\`[^.]* toolsets?`).test(text),
      );

    expect(unannounced).toEqual([]);
  });

  test("names only tools, arguments and commands that exist", async () => {
    expect(code.some((span) => /^\w+_\w+ \{/.test(span))).toBe(true);
    expect(code.flatMap(faults)).toEqual([]);

    const laptop = await Laptop.create(stack);
    for (const span of code.filter((candidate) => candidate.startsWith("pullwire "))) {
      const [, command = ""] = span.split(" ");
      const { stdout } = await laptop.run([command, "--help"]);

      expect(stdout).toContain(`Usage: pullwire ${command}`);
      for (const option of span.match(/--[\w-]+/g) ?? []) expect(stdout).toContain(option);
    }
  });
});

test.for(["review", "fix"])("the prompt of a %s job names only what the job may call", (kind) => {
  const prompt = promptFor({ job: { kind, causes: [], tries: [] }, checkout: {} }, "", false);
  const named = tools.map(({ name }) => name).filter((name) => prompt.includes(name));
  const actions = [...prompt.matchAll(/(\w+) \{action: "(\w+)"/g)];

  expect(named.length).toBeGreaterThan(1);
  expect(named.filter((name) => !JOB_TOOLS[kind][name])).toEqual([]);
  expect(actions.filter(([, name, action]) => !JOB_TOOLS[kind][name].includes(action))).toEqual([]);
});
