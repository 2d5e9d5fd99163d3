import { globSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import type { Bridge } from "../cli/hosts/set-up.ts";
import { manifest, packageRoot } from "../cli/package.ts";
import { RESUME_TOOL } from "./codex-threads.ts";

export type PluginHost = "claude" | "codex";

/** How a plugin starts Pullwire. */
export interface Launch {
  node: string;
  /** Where `main` and `hook` are. */
  folder: string;
  extension: string;
  toolsets?: string;
  /** The config file, where it is not the usual one. */
  config?: string;
}

/** The name of the plugin, of its marketplace and of its MCP server. */
const NAME = "pullwire";
export const PLUGIN_ID: string = `${NAME}@${NAME}`;

/** Claude Code ends a hook after ten minutes unless told otherwise. A timer holds little more than this. */
const THREE_WEEKS_SECONDS = 21 * 24 * 3600;

/** A plugin's files, by their path in it. */
export function pluginFiles(host: PluginHost, launch: Launch): Record<string, string> {
  const { version, description } = manifest;
  const documents = {
    [`.${host}-plugin/plugin.json`]: { name: NAME, version, description, author: { name: "Pullwire" } },
    ".mcp.json": { mcpServers: { [NAME]: { ...bridgeFor(host, launch), ...(host === "codex" && CODEX_SERVER) } } },
    "hooks/hooks.json": { hooks: host === "claude" ? claudeHooks(launch) : CODEX_HOOKS },
  };

  return Object.fromEntries([
    ...Object.entries(documents).map(([path, content]) => [path, `${JSON.stringify(content, null, 2)}\n`]),
    ...globSync("skills/**/*.md", { cwd: packageRoot })
      .toSorted()
      .map((path) => [path.replaceAll(sep, "/"), readFileSync(join(packageRoot, path), "utf8")]),
  ]);
}

/** The content of a marketplace.json that lists the plugin. Codex reads this format too. */
export function marketplace(source: string | object): object {
  const { description } = manifest;
  return { name: NAME, owner: { name: "Pullwire" }, description, plugins: [{ name: NAME, description, source }] };
}

export function bridgeFor(host: PluginHost | "cursor", { node, folder, extension, toolsets, config }: Launch): Bridge {
  const plugin = host === "cursor" ? [] : ["--plugin", host];
  const options = ["--agent", host, ...plugin, ...(toolsets ? ["--toolsets", toolsets] : [])];

  return {
    command: node,
    args: [`${folder}/main${extension}`, "mcp", ...options],
    env: config ? { PULLWIRE_CONFIG: config } : {},
  };
}

function claudeHooks({ node, folder, extension, config }: Launch): object {
  // A warning would become part of the message.
  const hook = (role: string): object => ({
    type: "command",
    command: node,
    args: ["--no-warnings", `${folder}/hook${extension}`, role, ...(config ? [config] : [])],
  });

  const wake = {
    ...hook("listen"),
    asyncRewake: true,
    timeout: THREE_WEEKS_SECONDS,
    rewakeSummary: "Pullwire has news",
    rewakeMessage: "From Pullwire:",
  };

  return {
    PostToolUse: [{ matcher: `mcp__plugin_${NAME}_${NAME}__.*`, hooks: [hook("announce"), wake] }],
    // A wake ends its hook, and is itself a prompt. A turn that is interrupted or fails has no Stop.
    UserPromptSubmit: [{ hooks: [wake] }],
    Stop: [{ hooks: [wake] }],
    SessionStart: [{ matcher: "resume", hooks: [wake] }],
    SessionEnd: [{ hooks: [{ ...hook("listen"), timeout: 10 }] }],
  };
}

const CODEX_SERVER = {
  // Codex passes on only the variables that are named. Without a job's token, the bridge would use the person's.
  env_vars: ["CODEX_HOME", "PULLWIRE_URL", "PULLWIRE_TOKEN"],
  // Longer than the longest `pr_wait`, since progress does not renew it.
  tool_timeout_sec: 1860,
};

/** Codex asks the person to trust a hook again whenever it changes, so this one names no path. */
const CODEX_HOOKS = {
  SessionStart: [{ matcher: "resume", hooks: [{ type: "mcp_tool", server: NAME, tool: RESUME_TOOL }] }],
};
