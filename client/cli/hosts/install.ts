import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { writeFiles } from "../../local/files.ts";
import { editJsonFile, writeJsonFile } from "../../local/json-file.ts";
import { isOnPath, outputOf } from "../../local/programs.ts";
import { stateDirectory } from "../../local/settings.ts";
import { isRecord } from "../../local/shape.ts";
import { bridgeFor, type Launch, marketplace, PLUGIN_ID, type PluginHost, pluginFiles } from "../../plugins/files.ts";
import { packageRoot } from "../package.ts";
import { cursorServer, type HostName, type Step, shellLine } from "./set-up.ts";
import { differingSkills, installSkills } from "./skills.ts";

export interface Installation {
  /** What was installed. Absent if the host's program is missing. */
  installed?: string;
  /** What is left for the person to do. */
  steps: Step[];
}

const COMMAND_TIMEOUT_MS = 120_000;

/** Each can be run again, which is how it is updated. */
export const installers: Record<HostName, (launch: Launch) => Promise<Installation>> = {
  claude: (launch) => installPlugin("claude", "install", launch, "Installed the plugin. It loads in new sessions."),

  codex: (launch) =>
    installPlugin("codex", "add", launch, "Installed the plugin. Trust its hook when Codex next starts."),

  cursor: async (launch) => {
    const file = join(homedir(), ".cursor", "mcp.json");
    editJsonFile(file, ["mcpServers", "pullwire"], cursorServer(bridgeFor("cursor", launch)));

    if (differingSkills("cursor").length > 0) {
      const replace = { say: "Its skills differ from these. To replace them:", text: FORCE_SKILLS };
      return { installed: `Added the server to ${file}.`, steps: [replace] };
    }

    installSkills("cursor");
    return { installed: `Added the server to ${file}, and installed the skills.`, steps: [] };
  },

  pi: () => runAll("pi", [["install", packageRoot]], "Installed the extension, with its skills."),
};

const FORCE_SKILLS = "pullwire skills install cursor --force";

async function installPlugin(host: PluginHost, verb: string, launch: Launch, done: string): Promise<Installation> {
  const commands = [
    ["plugin", "marketplace", "add", writeMarketplace(host, launch)],
    ["plugin", verb, PLUGIN_ID],
  ];

  const { installed, steps } = await runAll(host, commands, done);
  return { installed, steps: installed ? await stepsForOlderServer(host) : steps };
}

/** A folder on this machine, so that the plugin always fits the command that it starts. */
function writeMarketplace(host: PluginHost, launch: Launch): string {
  const root = join(stateDirectory(), "plugins", host);
  const plugin = join(root, "pullwire");
  writeJsonFile(join(root, ".claude-plugin", "marketplace.json"), marketplace("./pullwire"));

  rmSync(plugin, { recursive: true, force: true });
  writeFiles(plugin, pluginFiles(host, launch));
  return root;
}

/** The person may have reasons for a server that they added by hand, so it is theirs to remove. */
async function stepsForOlderServer(host: PluginHost): Promise<Step[]> {
  const server = await run(host, ["mcp", "get", "pullwire"]).catch(() => undefined);
  if (server === undefined || server.includes("--plugin")) return [];

  const say = "It also has a server named pullwire, whose tools the plugin cannot wake it for. To remove that:";
  return [{ say, text: `${host} mcp remove pullwire` }];
}

async function runAll(program: string, commands: string[][], done: string): Promise<Installation> {
  if (!isOnPath(program)) {
    const text = commands.map((args) => shellLine([program, ...args])).join("\n");
    return { steps: [{ say: `${program} is not on the PATH. Once it is, run:`, text }] };
  }

  for (const args of commands) await run(program, args);
  return { installed: done, steps: [] };
}

async function run(program: string, args: string[]): Promise<string> {
  try {
    // In a project, the host would load that project's settings.
    return await outputOf(program, args, { cwd: homedir(), timeout: COMMAND_TIMEOUT_MS });
  } catch (cause) {
    const { stdout, stderr, message } = isRecord(cause) ? cause : {};
    const said = String(stderr || stdout || message).trim();
    const line = shellLine([program, ...args]);
    throw new Error(`\`${line}\` failed: ${said}\nCorrect that, and connect again.`, { cause });
  }
}
