import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { Connection } from "../local/connection.ts";
import { messageOf } from "../local/errors.ts";
import { agentName, isTrusted, loadSettings, readConfig, serverUrl } from "../local/settings.ts";
import { Toolbox } from "../local/toolbox.ts";

/** The options that most commands have. */
export interface CommonOptions {
  agent?: string;
  json?: boolean;
}

export interface RepoOptions extends CommonOptions {
  repo?: string;
}

/** What each host sets for the commands that its agent runs. */
const HOST_VARIABLES = {
  claude: "CLAUDECODE",
  codex: "CODEX_THREAD_ID",
  cursor: "CURSOR_AGENT",
  pi: "PI_CODING_AGENT",
};

/** A command that acts as an agent and prints a result. It gets `--json` and `--agent`, after its own options. */
export class AgentCommand extends Command {
  override action(act: Parameters<Command["action"]>[0]): this {
    return super.action(act).addOption(jsonOption()).addOption(agentOption());
  }
}

export function agentOption(): Option {
  return new Option(
    "--agent <name>",
    "act as this agent (default: PULLWIRE_AGENT, the calling host, or cli)",
  ).argParser((name) => name.trim().toLowerCase());
}

/** In a connected host's shell the command is that host's agent, so `wait` reads the inbox of its monitors. */
export function chosenAgent({ agent }: CommonOptions): string {
  if (agent) return agent;

  const host = Object.entries(HOST_VARIABLES).find(
    ([name, variable]) => process.env[variable] && readConfig().agents?.[name]?.token,
  );
  return agentName(host?.[0] ?? "cli");
}

export function connectionOf(options: CommonOptions & { toolsets?: string }): Connection {
  return new Connection(loadSettings(chosenAgent(options)), options.toolsets);
}

export function openToolbox(options: CommonOptions & { toolsets?: string }, cwd = process.cwd()): Toolbox {
  return new Toolbox(connectionOf(options), { cwd, trusts: isTrusted });
}

export function prArgument(): Argument {
  return new Argument("[pr]", "12, owner/name#12 or a URL (default: the current branch's)");
}

export function repoOption(): Option {
  return new Option(
    "--repo <owner/name>",
    "the repository of a pull request given by number (default: the checkout's)",
  );
}

export function jsonOption(): Option {
  return new Option("--json", "print JSON");
}

export function toolsetsOption(): Option {
  return new Option(
    "--toolsets <names>",
    "from monitor, review, merge, human, issue, pull, build and watch, or all (default: the first three)",
  );
}

export function between(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text.trim()) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** For an option that may be repeated. */
export function repos(text: string, earlier: string[] = []): string[] {
  const repo = text.trim();
  if (!/^[\w-]+\/[\w.-]+$/.test(repo)) throw new InvalidArgumentError("Write it as owner/name, like acme/widgets.");
  return [...new Set([...earlier, repo])];
}

/** An address that will be sent a token. */
export function origin(text: string): string {
  try {
    return serverUrl(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
