import { homedir } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../package.ts";

/** How a host starts the bridge. */
export interface Bridge {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export interface Step {
  say: string;
  /** What to type or paste. */
  text: string;
}

interface Host {
  title: string;
  skillsDirectory(): string;
  setUp(bridge: Bridge): Step[];
}

const installSkills = (host: string): Step => ({ say: "Install the skills:", text: `pullwire skills install ${host}` });

export const hosts = {
  claude: {
    title: "Claude Code",
    skillsDirectory: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "skills"),
    setUp: (bridge) => [
      { say: "Add the server:", text: addLine(["claude", "mcp", "add", "pullwire", "--scope", "user"], bridge) },
      installSkills("claude"),
      {
        say: "Start it like this, so that events wake it:",
        text: "claude --dangerously-load-development-channels server:pullwire",
      },
    ],
  },

  codex: {
    title: "Codex",
    skillsDirectory: () => join(homedir(), ".agents", "skills"),
    setUp: (bridge) => [
      { say: "Add the server:", text: addLine(["codex", "mcp", "add", "pullwire"], bridge) },
      installSkills("codex"),
    ],
  },

  cursor: {
    title: "Cursor",
    skillsDirectory: () => join(homedir(), ".cursor", "skills"),
    setUp: ({ command, args, env }) => {
      // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in.
      const pullwire = { type: "stdio", command, args: [...args, "--cwd", "${workspaceFolder}"], env };
      const text = JSON.stringify({ mcpServers: { pullwire } }, null, 2);
      return [{ say: "Add this to ~/.cursor/mcp.json:", text }, installSkills("cursor")];
    },
  },

  pi: {
    title: "Pi",
    skillsDirectory: () => join(process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent"), "skills"),
    setUp: () => [{ say: "Install the extension, with its skills:", text: shellLine(["pi", "install", packageRoot]) }],
  },
} satisfies Record<string, Host>;

export type HostName = keyof typeof hosts;

function addLine(start: string[], { command, args, env }: Bridge): string {
  const variables = Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
  return shellLine([...start, ...variables, "--", command, ...args]);
}

function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
