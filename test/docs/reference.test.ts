import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const INTRODUCTION = `# Tools

This page is generated from the tools' definitions by \`npm run docs\`.

\`/mcp\` lists the \`monitor\`, \`review\` and \`merge\` toolsets; \`/mcp?toolsets=issue,build\`, or \`all\`, picks others. \`pr\` is a number beside \`repo\`, or \`#12\`, \`owner/name#12\` or a URL. An unknown key is refused, with the one that was probably meant. A result is JSON, and has a \`next\` unless it is final: a policy's "no" has a \`status\` and \`reasons\`, and an error is kept for bad input, missing rights and outages. No call takes more than 45 seconds.

A tool or action that only reads takes the \`read\` scope. The others take \`write\` and push permission, and a call that can merge takes \`merge\` too.`;

function typeOf(schema) {
  if (schema.enum) return schema.enum.map((value) => `\`${value}\``).join(", ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");

  return schema.type === "array" ? `list of ${typeOf(schema.items)}` : [schema.type].flat().join(" or ");
}

function rowsOf({ properties = {}, required = [] }, prefix = "") {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const notes = [required.includes(name) && "Required", schema.description].filter(Boolean).join(". ");
    const row = `| \`${prefix}${name}\` | ${typeOf(schema)} | ${notes.replaceAll("|", "\\|")} |`;

    return [row, ...rowsOf(schema.items ?? schema, `${prefix}${name}${schema.items ? "[]" : ""}.`)];
  });
}

function sectionOf({ name, description, inputSchema, annotations, _meta }) {
  const reads = _meta["pullwire/reads"]?.map((action) => `\`${action}\``).join(", ");
  const access = annotations?.readOnlyHint ? " It only reads." : reads ? ` These only read: ${reads}.` : "";

  return [
    `### \`${name}\``,
    "",
    description + access,
    "",
    "| Input | Type | Notes |",
    "|---|---|---|",
    ...rowsOf(inputSchema),
  ].join("\n");
}

test("docs/tools.md is what the definitions give; `npm run docs` rewrites it", async () => {
  const { tools } = await (await stack.agent("alice", { toolsets: "all" })).client.listTools();
  const toolsets = [...Map.groupBy(tools, (tool) => tool._meta["pullwire/toolset"])];
  const sections = toolsets.flatMap(([toolset, members]) => [`## Toolset \`${toolset}\``, ...members.map(sectionOf)]);

  await expect(`${[INTRODUCTION, ...sections].join("\n\n")}\n`).toMatchFileSnapshot("../../docs/tools.md");
});
