import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "../../client/cli/package.ts";
import type { AgentName } from "../../client/runner/agents.ts";

/** They take over a gigabyte, so only the slow tests install them. Pi itself is among the project's packages. */
const dependencies = {
  "@agentclientprotocol/claude-agent-acp": "0.117.1",
  "@agentclientprotocol/codex-acp": "2.14.1",
  "@google/gemini-cli": "0.72.0",
  "opencode-ai": "1.19.5",
  "pi-acp": "0.0.34",
};

/** Installs the agents, unless an earlier run did. Gives the folder that their `node_modules` is in. */
export async function installAgents(): Promise<string> {
  const manifest = JSON.stringify({ dependencies, allowScripts: { "opencode-ai": true } });
  const folder = join(tmpdir(), `pullwire-agents-${hash("sha256", manifest).slice(0, 8)}`);
  if (existsSync(folder)) return folder;

  const draft = await mkdtemp(`${folder}-`);
  const npm = (...args: string[]): Promise<unknown> =>
    promisify(execFile)("npm", [...args, "--loglevel=error"], { cwd: draft });

  try {
    await writeFile(join(draft, "package.json"), manifest);
    await npm("install", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund");
    await npm("rebuild", "opencode-ai");
    await rename(draft, folder);
  } catch (error) {
    // Another test file may have been quicker.
    if (!existsSync(folder)) throw error;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }

  return folder;
}

interface SetUp {
  env: Record<string, string>;
  /** By their path in the home folder. What is not text is written as JSON. */
  files?: Record<string, unknown>;
}

const setUps: Record<AgentName, (model: string) => SetUp> = {
  claude: (model) => ({
    env: {
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: "none",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      ENABLE_TOOL_SEARCH: "false",
    },
  }),

  codex: (model) => ({
    env: { OPENAI_API_KEY: "none" },
    files: {
      ".codex/config.toml": [
        'model = "scripted"',
        'model_provider = "scripted"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        "features.remote_plugin = false",
        "[model_providers.scripted]",
        'name = "scripted"',
        `base_url = "${model}/v1"`,
        "requires_openai_auth = true",
      ].join("\n"),
    },
  }),

  gemini: (model) => ({
    env: { GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: "none", GEMINI_MODEL: "gemini-2.5-pro" },
    files: {
      ".gemini/settings.json": { privacy: { usageStatisticsEnabled: false }, general: { enableAutoUpdate: false } },
    },
  }),

  opencode: (model) => ({
    env: {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    },
    files: {
      ".config/opencode/opencode.json": {
        model: "scripted/main",
        provider: {
          scripted: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${model}/v1` }, models: { main: {} } },
        },
      },
    },
  }),

  pi: (model) => ({
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0" },
    files: {
      ".pi/agent/settings.json": { defaultProvider: "scripted", defaultModel: "main", quietStartup: true },
      ".pi/agent/models.json": {
        providers: {
          scripted: { api: "openai-completions", baseUrl: `${model}/v1`, apiKey: "none", models: [{ id: "main" }] },
        },
      },
    },
  }),
};

/** Sets the agent up in that home folder, on the `ModelServer` at `model`. Gives the variables to start it with. */
export async function setUpAgent(name: AgentName, home: string, model: string): Promise<Record<string, string>> {
  const { env, files = {} } = setUps[name](model);

  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(join(home, path), typeof content === "string" ? content : JSON.stringify(content));
  }

  const agents = join(await installAgents(), "node_modules");
  const claudeCode = join(agents, "@anthropic-ai", `claude-agent-sdk-${process.platform}-${process.arch}`);
  const programs = [join(agents, ".bin"), claudeCode, join(packageRoot, "node_modules", ".bin")];
  const onlyLoopback = { HTTPS_PROXY: model, HTTP_PROXY: model, NO_PROXY: "127.0.0.1", npm_config_offline: "true" };

  return { ...env, ...onlyLoopback, HOME: home, PATH: [...programs, process.env.PATH].join(delimiter) };
}
