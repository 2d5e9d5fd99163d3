// The dashboard prints these lines, so nothing here may need Node.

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

interface SetUp {
  title: string;
  setUp(bridge: Bridge): Step[];
}

const installSkills = (host: string): Step => ({ say: "Install the skills:", text: `pullwire skills install ${host}` });

/** The set-up by hand, for a token that `pullwire connect` did not make. */
export const bridged = {
  claude: {
    title: "Claude Code",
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
    setUp: (bridge) => [
      { say: "Add the server:", text: addLine(["codex", "mcp", "add", "pullwire"], bridge) },
      installSkills("codex"),
    ],
  },

  cursor: {
    title: "Cursor",
    setUp: (bridge) => {
      const text = JSON.stringify({ mcpServers: { pullwire: cursorServer(bridge) } }, null, 2);
      return [{ say: "Add this to ~/.cursor/mcp.json:", text }, installSkills("cursor")];
    },
  },
} satisfies Record<string, SetUp>;

export type HostName = keyof typeof bridged | "pi";

export function cursorServer({ command, args, env }: Bridge): object {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor fills it in.
  return { type: "stdio", command, args: [...args, "--cwd", "${workspaceFolder}"], env };
}

/** For a host that speaks to the Worker itself, with a token and no bridge. */
export function remoteSetUp(url: string, token: string, toolsets?: string): Step[] {
  const authorization = `Bearer ${token}`;
  const endpoint = toolsets ? `${url}/mcp?toolsets=${toolsets}` : `${url}/mcp`;
  const server = { type: "http", url: endpoint, headers: { Authorization: authorization } };
  const add = `claude mcp add --transport http pullwire ${shellLine([endpoint])} --header "Authorization: ${authorization}"`;

  return [
    { say: "Claude Code:", text: add },
    { say: "Other MCP hosts:", text: JSON.stringify({ mcpServers: { pullwire: server } }) },
  ];
}

function addLine(start: string[], { command, args, env }: Bridge): string {
  const variables = Object.entries(env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
  return shellLine([...start, ...variables, "--", command, ...args]);
}

export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
