import { isDeepStrictEqual } from "node:util";
import { afterAll, expect, test } from "vitest";
import { startStack } from "../support/stack.ts";

const stack = await startStack();
afterAll(() => stack.close());

const INTRODUCTION = `# Tools

\`npm run docs\` generates this page from the tools' definitions. \`?\` marks an optional input, \`[…]\` a list, and an input with no type is a string.

\`repo\` is \`owner/name\`. \`pr\` and \`issue\` are a number beside \`repo\`, \`#12\`, \`owner/name#12\` or a URL. An unknown key is refused. A result is JSON, with a \`next\` unless it is final. A refusal has a \`status\` and \`reasons\`; errors are for bad input, missing rights and outages.

What only reads takes the \`read\` [scope](security.md#scopes), the rest \`write\`, and what can merge \`merge\` too. Only the first three [toolsets](hosts.md#toolsets) are on by default.`;

/** What the introduction says once, for all tools. */
const COMMON_NOTES = ["owner/name", "Number, owner/name#12 or URL"];

function typeOf(schema) {
  if (schema.enum) return schema.enum.join("|");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join("|");
  if (schema.properties) return `{${inputsOf(schema).map(signatureOf).join(", ")}}`;

  return schema.type === "array" ? `[${typeOf(schema.items)}]` : [schema.type].flat().join("|");
}

function inputsOf({ properties = {}, required = [] }) {
  return Object.entries(properties).map(([name, schema]) => ({ name, schema, isRequired: required.includes(name) }));
}

function signatureOf({ name, schema, isRequired }) {
  const type = typeOf(schema);
  return `${name}${isRequired ? "" : "?"}${type === "string" || name === "pr" ? "" : `: ${type}`}`;
}

function noteOf({ schema }) {
  const fields = inputsOf(schema.items ?? schema).filter((field) => field.schema.description);
  const notes = [schema.description, ...fields.map((field) => `\`${field.name}\`: ${field.schema.description}`)];

  return notes.filter((note) => note && !COMMON_NOTES.includes(note)).join(". ");
}

const listed = (texts) => texts.map((text) => `\`${text}\``).join(", ");

/** A line for each input that has a note or fields. What an earlier tool of the toolset takes too is only named. */
function inputLinesOf(tool, toolset) {
  const inputs = inputsOf(tool.inputSchema);
  const [long, short] = [true, false].map((wanted) =>
    inputs.filter((input) => Boolean(noteOf(input) || input.schema.items?.properties) === wanted),
  );
  const byFirstTool = Map.groupBy(long, (input) =>
    toolset.find(({ inputSchema }) => inputsOf(inputSchema).some((other) => isDeepStrictEqual(other, input))),
  );

  const own = (byFirstTool.get(tool) ?? []).map((input) => `${listed([signatureOf(input)])} ${noteOf(input)}`);
  const shared = [...byFirstTool]
    .filter(([first]) => first !== tool)
    .map(([first, same]) => `As for \`${first.name}\`: ${listed(same.map(({ name }) => name))}`);

  return [listed(short.map(signatureOf)), ...own, ...shared].filter(Boolean).map((line) => `- ${line.trim()}`);
}

function sectionOf(tool, _, toolset) {
  const reads = tool._meta["pullwire/reads"];
  const access = tool.annotations?.readOnlyHint
    ? " It only reads."
    : reads
      ? ` These only read: ${listed(reads)}.`
      : "";

  return [`### \`${tool.name}\``, "", tool.description + access, "", ...inputLinesOf(tool, toolset)].join("\n");
}

test("docs/tools.md is what the definitions give; `npm run docs` rewrites it", async () => {
  const { tools } = await (await stack.agent("alice", { toolsets: "all" })).client.listTools();
  const toolsets = [...Map.groupBy(tools, (tool) => tool._meta["pullwire/toolset"])];
  const sections = toolsets.flatMap(([toolset, members]) => [`## Toolset \`${toolset}\``, ...members.map(sectionOf)]);

  await expect(`${[INTRODUCTION, ...sections].join("\n\n")}\n`).toMatchFileSnapshot("../../docs/tools.md");
});
