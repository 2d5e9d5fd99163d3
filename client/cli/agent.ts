import { Option } from "commander";
import { Connection } from "../local/connection.ts";
import { agentName, isTrusted, loadSettings, readConfig } from "../local/settings.ts";
import { Toolbox } from "../local/toolbox.ts";

export interface AgentOptions {
  agent?: string;
}

/** What each host sets for the commands that its agent runs. */
const HOST_VARIABLES = {
  claude: "CLAUDECODE",
  codex: "CODEX_THREAD_ID",
  cursor: "CURSOR_AGENT",
  pi: "PI_CODING_AGENT",
};

export function agentOption(): Option {
  return new Option(
    "--agent <name>",
    "act as this agent (default: PULLWIRE_AGENT, the calling host, or cli)",
  ).argParser((name) => name.trim().toLowerCase());
}

/** In a connected host's shell the command is that host's agent, so `wait` reads the inbox of its monitors. */
export function chosenAgent({ agent }: AgentOptions): string {
  if (agent) return agent;

  const host = Object.entries(HOST_VARIABLES).find(
    ([name, variable]) => process.env[variable] && readConfig().agents?.[name]?.token,
  );
  return agentName(host?.[0] ?? "cli");
}

export function connectionOf(options: AgentOptions & { toolsets?: string }): Connection {
  return new Connection(loadSettings(chosenAgent(options)), options.toolsets);
}

export function openToolbox(options: AgentOptions & { toolsets?: string }, cwd = process.cwd()): Toolbox {
  return new Toolbox(connectionOf(options), { cwd, trusts: isTrusted });
}
