import { Command, Option } from "commander";
import { KNOWN_AGENTS } from "../../runner/agents.ts";
import { jsonOption, origin } from "../options.ts";
import type { InitOptions } from "./init.ts";

export const initCommand: Command = new Command("init")
  .summary("write a policy that fits this repository")
  .description("Write a commented policy that fits this checkout, and offer the workflow that does jobs on Actions.")
  .addOption(
    new Option("--workflow <agent>", "also write the workflow, for this agent").choices(Object.keys(KNOWN_AGENTS)),
  )
  .option("--no-workflow", "do not ask about the workflow")
  .option("--url <url>", "the server (default: the one that this machine uses)", origin)
  .addOption(new Option("--print", "print the policy, and write nothing").conflicts(["workflow", "json"]))
  .option("--force", "replace files that exist")
  .addOption(jsonOption())
  .action(async (options: InitOptions): Promise<void> => {
    const { init } = await import("./init.ts");
    await init(options);
  });
