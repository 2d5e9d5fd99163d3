import type { ToolKind } from "@agentclientprotocol/sdk/unstable";
import { Command, InvalidArgumentError, Option } from "commander";
import { type AgentName, customAgent, KNOWN_AGENTS, knownAgent } from "../../runner/agents.ts";
import type { RunOptions } from "../../runner/start.ts";
import { agentOption, between, type CommonOptions, connectionOf } from "../options.ts";
import { interruptSignal } from "../run.ts";

const ALLOWABLE: ToolKind[] = ["execute", "fetch", "edit", "other"];

export interface AgentChoice {
  with?: AgentName;
  acp?: string;
}

/** Adds the options that say which agent works, and on what. They mean the same on a machine and in a workflow. */
export function withAgentOptions(command: Command): Command {
  return command
    .addOption(new Option("--with <agent>", "the agent to start").choices(Object.keys(KNOWN_AGENTS)).conflicts("acp"))
    .option("--acp <command>", "or the shell command of any agent that speaks the Agent Client Protocol")
    .option("--adopt", "also fix pull requests that another login monitors")
    .option("--allow <kinds>", `also allow these kinds of tool: ${ALLOWABLE.join(", ")}`, toolKinds)
    .option("--env <name>", "give the agent this variable, though it looks secret (repeatable)", variableNames)
    .hook("preAction", () => {
      const chosen = command.opts<AgentChoice>();
      if (!chosen.with && !chosen.acp?.trim()) command.error('error: name an agent, by --with or --acp "<command>".');
    });
}

export const runCommand: Command = withAgentOptions(new Command("run"))
  .summary("start an agent for each review or fix that is needed")
  .description("Take this repository's jobs, and give each to a coding agent in a worktree of its own.")
  .addOption(new Option("--only <kind>", "take only this kind of job").choices(["review", "fix"]))
  .option("--forks", "also take pull requests from forks")
  .option("--outsiders", "also take those whose author, or a writer of their feedback, cannot push")
  .option("--parallel <jobs>", "how many jobs run at once", between(1, 32), 3)
  .option("--silence <seconds>", "fail an agent that says nothing for this long", between(1, 86_400), 300)
  .option("--once", "take one job, if one waits, and exit")
  .addOption(new Option("--job <id>", "take only this job").implies({ once: true }))
  .option("--verbose", "print each job's whole log")
  .option("--json", "print each line as JSON")
  .addOption(agentOption())
  .action(async (options: RunOptions & AgentChoice & CommonOptions): Promise<void> => {
    const program = options.with ? knownAgent(options.with) : customAgent(String(options.acp), process.cwd());
    const connection = connectionOf(options);

    const { startRunner } = await import("../../runner/start.ts");
    await startRunner(connection, program, options, interruptSignal());
  });

function toolKinds(text: string, earlier: ToolKind[] = []): ToolKind[] {
  const kinds = text.split(",").map((name) => ALLOWABLE.find((kind) => kind === name.trim()));
  if (kinds.every((kind) => kind !== undefined)) return [...earlier, ...kinds];

  throw new InvalidArgumentError(`Choose from ${ALLOWABLE.join(", ")}.`);
}

function variableNames(name: string, earlier: string[] = []): string[] {
  if (!/^[a-z_]\w*$/i.test(name)) throw new InvalidArgumentError("Give only its name, like NPM_TOKEN.");
  if (name.startsWith("PULLWIRE_")) throw new InvalidArgumentError("The agent gets a token of the job's own.");
  return [...earlier, name];
}
