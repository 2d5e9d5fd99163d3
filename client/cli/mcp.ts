import { resolve } from "node:path";
import { Command, Option } from "commander";
import type { PluginHost } from "../plugins/files.ts";
import { agentOption, type CommonOptions, openToolbox, toolsetsOption } from "./options.ts";

interface McpOptions extends CommonOptions {
  toolsets?: string;
  duty?: boolean;
  cwd?: string;
  plugin?: PluginHost;
}

export const mcpCommand: Command = new Command("mcp")
  .summary("serve the tools to an MCP host over stdio")
  .description("Serve the tools over stdio, with this checkout's defaults and checks, and push events to Claude Code.")
  .addOption(toolsetsOption())
  .option("--duty", "also push requests for a review")
  .option("--cwd <directory>", "the checkout, for a host that starts its servers elsewhere")
  .addOption(new Option("--plugin <host>").choices(["claude", "codex"]).conflicts("duty").hideHelp())
  .addOption(agentOption())
  .action(async (options: McpOptions): Promise<void> => {
    const { duty = false, cwd = ".", toolsets = "monitor,review,merge", agent, plugin } = options;
    const directory = resolve(cwd);

    const { serveBridge } = await import("../mcp/bridge.ts");
    await serveBridge(() => openToolbox({ agent, toolsets }, directory), { directory, duty, plugin });
    process.exit();
  });
