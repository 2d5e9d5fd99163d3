import { resolve } from "node:path";
import { Command } from "commander";
import { agentOption, type CommonOptions, openToolbox, toolsetsOption } from "./options.ts";
import { manifest } from "./package.ts";

interface McpOptions extends CommonOptions {
  toolsets?: string;
  duty?: boolean;
  cwd?: string;
}

export const mcpCommand: Command = new Command("mcp")
  .summary("serve the tools to an MCP host over stdio")
  .description("Serve the tools over stdio, with this checkout's defaults and checks, and push events to Claude Code.")
  .addOption(toolsetsOption())
  .option("--duty", "also push requests for a review")
  .option("--cwd <directory>", "the checkout, for a host that starts its servers elsewhere")
  .addOption(agentOption())
  .action(async ({ duty = false, cwd = ".", toolsets = "monitor,review,merge", agent }: McpOptions): Promise<void> => {
    const directory = resolve(cwd);

    const { serveBridge } = await import("../mcp/bridge.ts");
    await serveBridge(() => openToolbox({ agent, toolsets }, directory), {
      version: manifest.version,
      directory,
      duty,
    });
    process.exit();
  });
