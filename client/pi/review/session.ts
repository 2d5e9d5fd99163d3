import {
  type AgentSession,
  createAgentSession,
  DefaultResourceLoader,
  defineTool,
  type ExtensionContext,
  getAgentDir,
  ModelRuntime,
  SessionManager,
  SettingsManager,
  truncateHead,
} from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { textResult } from "../extension-api.ts";
import { hideTokens } from "../redaction.ts";
import { readGit } from "./git.ts";
import { SUBCOMMANDS } from "./git-arguments.ts";
import type { ReviewerModel } from "./settings.ts";

interface SessionOptions extends ReviewerModel {
  systemPrompt: string;
  bash: boolean;
}

export interface ReviewerSession {
  session: AgentSession;
  close(): Promise<void>;
}

const git = defineTool({
  name: "git",
  label: "git",
  description: `Run read-only git, without a shell: ${SUBCOMMANDS.join(", ")}, with their common options.`,
  parameters: Type.Object({
    args: Type.Array(Type.String(), { description: 'For example ["diff", "main...HEAD", "--", "src"]' }),
  }),

  async execute(_id, { args }, signal, _onUpdate, ctx) {
    const { content, truncated, outputLines, totalLines } = truncateHead(await readGit(args, ctx.cwd, signal));
    const note = truncated ? `\n[Showing ${outputLines} of ${totalLines} lines. Ask for fewer paths or commits.]` : "";
    return textResult(content + note || "(no output)");
  },
});

/** A second agent with an empty context, none of the person's extensions, and only the tools named here. */
export async function openSession(options: SessionOptions, ctx: ExtensionContext): Promise<ReviewerSession> {
  const { cwd } = ctx;
  const { model, thinkingLevel, systemPrompt, bash } = options;

  // Without the packages that Pi's settings list, the loader has nothing to install or run.
  const resourceLoader = new DefaultResourceLoader({
    cwd,
    agentDir: getAgentDir(),
    settingsManager: SettingsManager.inMemory(),
    systemPromptOverride: () => systemPrompt,
    appendSystemPromptOverride: () => [],
    extensionFactories: [hideTokens],
    noExtensions: true,
    noSkills: true,
    noPromptTemplates: true,
    noThemes: true,
  });
  await resourceLoader.reload();

  const modelRuntime = await runtimeFor(model.provider, ctx.modelRegistry);
  const { session } = await createAgentSession({
    cwd,
    model,
    thinkingLevel,
    modelRuntime,
    resourceLoader,
    settingsManager: SettingsManager.create(cwd, getAgentDir(), { projectTrusted: false }),
    sessionManager: SessionManager.inMemory(cwd),
    tools: ["read", "grep", "find", "ls", git.name, ...(bash ? ["bash"] : [])],
    customTools: [git],
  });

  const close = async (): Promise<void> => {
    session.dispose();
    await modelRuntime.dispose();
  };
  return { session, close };
}

/** Pi does not share its model runtime, so a new one is told what is not on disk: extensions' providers and `--api-key`. */
async function runtimeFor(provider: string, registry: ExtensionContext["modelRegistry"]): Promise<ModelRuntime> {
  const runtime = await ModelRuntime.create();

  const native = registry.getRegisteredNativeProvider(provider);
  if (native) runtime.registerNativeProvider(native);

  const config = registry.getRegisteredProviderConfig(provider);
  if (config) runtime.registerProvider(provider, config);

  const fromFlag = registry.getProviderAuthStatus(provider).source === "runtime";
  const key = fromFlag && (await registry.getApiKeyForProvider(provider));
  if (key) await runtime.setRuntimeApiKey(provider, key);

  return runtime;
}
