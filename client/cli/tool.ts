import { text as readAll } from "node:stream/consumers";
import type { Command } from "commander";
import { type Input, type Tool, toolsetOf } from "../local/connection.ts";
import { messageOf } from "../local/errors.ts";
import { parseJson } from "../local/json-file.ts";
import { isRecord } from "../local/shape.ts";
import { AgentCommand, type CommonOptions, openToolbox } from "./options.ts";
import { show, table } from "./output.ts";

interface ToolOptions extends CommonOptions {
  input: string;
  schema?: boolean;
}

export const toolCommand = new AgentCommand("tool")
  .summary("call any tool, or list them")
  .description("Call a tool and print its result, which is JSON. Without a name, list the tools.")
  .argument("[name]", "the tool, like pr_status")
  .option("--input <json>", "its arguments as a JSON object, or - to read them from standard input", "{}")
  .option("--schema", "print the tool's description and arguments, and call nothing")
  .addHelpText("after", `\nExample:\n  pullwire tool pr_monitor --input '{"action": "feedback", "pr": 12}'`)
  .action(async (name: string | undefined, options: ToolOptions, command: Command): Promise<void> => {
    const input = await readInput(options.input).catch((error: unknown) =>
      command.error(`error: --input: ${messageOf(error)}`),
    );

    const toolbox = openToolbox(options);
    if (!name) return show(await toolbox.list(), options, describeTools);
    if (options.schema) return console.log(JSON.stringify(find(await toolbox.list(), name), null, 2));

    console.log(JSON.stringify(await toolbox.json(name, input), null, 2));
  });

async function readInput(given: string): Promise<Input> {
  const input = parseJson(given === "-" ? await readAll(process.stdin) : given);
  if (!isRecord(input)) throw new Error(`give a JSON object, like '{"pr": 12}'.`);
  return input;
}

function find(tools: Tool[], name: string): Tool {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) throw new Error(`There is no tool "${name}". \`pullwire tool\` lists them.`);
  return tool;
}

function describeTools(tools: Tool[]): string {
  const firstSentence = ({ description = "" }: Tool): string => description.split(/(?<=\.)\s/)[0] ?? "";
  return table(tools.map((tool) => [tool.name, toolsetOf(tool), firstSentence(tool)]));
}
