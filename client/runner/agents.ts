// Every start of the command line loads this, so it imports nothing heavy.
import { basename } from "node:path";
import { isOnPath } from "../local/programs.ts";
import { PI_SET_UP } from "./pi.ts";

/** A program that speaks the Agent Client Protocol. */
export interface AgentProgram {
  /** For show. */
  name: string;
  /** A shell command. */
  command: string;
  /** Where the command was typed, since it may name relative paths. Without it, it starts in an empty folder. */
  cwd?: string;
  env?: Record<string, string>;
  /** Files to put on its PATH, by name. */
  bin?: Record<string, string>;
}

interface KnownAgent extends Pick<AgentProgram, "env" | "bin"> {
  program: string;
  args?: string[];
  /** The npm packages that give the program, and all that it starts. */
  packages: string[];
  /** The variable that holds its model's key. */
  key: string;
  /** What makes it sign in with that key. */
  envWithKey?: Record<string, string>;
}

export const KNOWN_AGENTS = {
  claude: {
    program: "claude-agent-acp",
    packages: ["@agentclientprotocol/claude-agent-acp"],
    key: "ANTHROPIC_API_KEY",
  },
  codex: {
    program: "codex-acp",
    packages: ["@agentclientprotocol/codex-acp"],
    key: "OPENAI_API_KEY",
    envWithKey: { DEFAULT_AUTH_REQUEST: JSON.stringify({ methodId: "api-key" }) },
  },
  gemini: {
    program: "gemini",
    args: ["--acp"],
    packages: ["@google/gemini-cli"],
    // It starts no MCP server in a folder that it does not trust.
    env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
    key: "GEMINI_API_KEY",
  },
  opencode: {
    program: "opencode",
    args: ["acp"],
    packages: ["opencode-ai"],
    // Unless told to ask, it allows itself everything.
    env: { OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask", webfetch: "ask", websearch: "ask" }) },
    key: "ANTHROPIC_API_KEY",
  },
  pi: {
    program: "pi-acp",
    packages: ["pi-acp", "@earendil-works/pi-coding-agent"],
    ...PI_SET_UP,
    key: "ANTHROPIC_API_KEY",
  },
} satisfies Record<string, KnownAgent>;

export type AgentName = keyof typeof KNOWN_AGENTS;

/** The installed program, or else the one that npx fetches. */
export function knownAgent(name: AgentName): AgentProgram {
  const { program, args = [], packages, env, bin, key, envWithKey }: KnownAgent = KNOWN_AGENTS[name];
  const npx = isOnPath(program) ? [] : ["npx", "--yes", ...packages.map((each) => `--package=${each}`), "--"];

  return {
    name,
    command: [...npx, program, ...args].join(" "),
    env: { ...env, ...(process.env[key] && envWithKey) },
    bin,
  };
}

export function customAgent(command: string, cwd: string): AgentProgram {
  // Others see the name, and a variable or an argument may be a secret.
  const [program = "acp"] = command.split(/\s+/).filter((word) => /^[\w@~./-]+$/.test(word));
  return { name: basename(program), command, cwd };
}
