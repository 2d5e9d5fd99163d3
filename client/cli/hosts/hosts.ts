import { homedir } from "node:os";
import { join } from "node:path";
import { packageRoot } from "../package.ts";
import { bridged, type SetUp, shellLine } from "./set-up.ts";

interface Host extends SetUp {
  skillsDirectory(): string;
}

export const hosts = {
  claude: {
    ...bridged.claude,
    skillsDirectory: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "skills"),
  },

  codex: {
    ...bridged.codex,
    skillsDirectory: () => join(homedir(), ".agents", "skills"),
  },

  cursor: {
    ...bridged.cursor,
    skillsDirectory: () => join(homedir(), ".cursor", "skills"),
  },

  pi: {
    title: "Pi",
    skillsDirectory: () => join(process.env.PI_CODING_AGENT_DIR || join(homedir(), ".pi", "agent"), "skills"),
    setUp: () => [{ say: "Install the extension, with its skills:", text: shellLine(["pi", "install", packageRoot]) }],
  },
} satisfies Record<string, Host>;

export type HostName = keyof typeof hosts;
