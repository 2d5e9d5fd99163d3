import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type CreateAgentSessionOptions, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../local/errors.ts";
import { editJsonFile, readJsonFile } from "../../local/json-file.ts";
import { fields, flag, mapOf, text } from "../../local/shape.ts";

const shape = fields({ enabled: flag, models: mapOf(text), promptFile: text, bash: flag });
const path = (): string => join(getAgentDir(), "review.json");

interface ReviewSettings {
  enabled: boolean;
  /** When to pick each `provider/id[:thinking]`. The first is the default. */
  models: Record<string, string>;
  promptFile?: string;
  bash: boolean;
}

export function readReviewSettings(): ReviewSettings {
  return { enabled: true, models: {}, bash: false, ...readJsonFile(path(), shape) };
}

export function rememberEnabled(enabled: boolean): void {
  editJsonFile(path(), ["enabled"], enabled);
}

export async function readSystemPrompt({ promptFile }: ReviewSettings): Promise<string> {
  if (!promptFile) return readFile(new URL("prompt.md", import.meta.url), "utf8");

  const file = resolve(getAgentDir(), promptFile.replace(/^~(?=[/\\])/, homedir));
  try {
    const prompt = (await readFile(file, "utf8")).trim();
    if (!prompt) throw new Error(`${file} is empty`);
    return prompt;
  } catch (cause) {
    throw new Error(`Cannot use the promptFile of ${path()}: ${messageOf(cause)}. Correct or remove it.`, { cause });
  }
}

const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
const MAX_SUGGESTIONS = 30;

export interface ReviewerModel {
  name: string;
  model: NonNullable<CreateAgentSessionOptions["model"]>;
  thinkingLevel: CreateAgentSessionOptions["thinkingLevel"];
}

/** The model for a new reviewer. Where the person has listed models, only those may be picked. */
export function pickModel(requested: string | undefined, listed: string[], ctx: ExtensionContext): ReviewerModel {
  const own = ctx.model && nameOf(ctx.model);
  const name = requested?.trim() || listed[0] || own;
  if (!name) throw new Error("There is no model to review with. Select one with /model.");
  if (listed.length > 0 && !listed.includes(name)) {
    throw new Error(`${name} is not one of the review models. Pick one of: ${listed.join(", ")}.`);
  }

  // An id may have colons of its own, as in ollama/qwen3:32b.
  const level = THINKING_LEVELS.find((candidate) => name.endsWith(`:${candidate}`));
  const id = level ? name.slice(0, name.lastIndexOf(":")) : name;

  const available = ctx.modelRegistry.getAvailable();
  const model = available.find((candidate) => nameOf(candidate) === id);
  if (!model) {
    const choices = available.slice(0, MAX_SUGGESTIONS).map(nameOf).join(", ");
    throw new Error(`${id} is unknown or has no credentials. Models that have them include: ${choices}.`);
  }

  return { name, model, thinkingLevel: level ?? ctx.thinkingLevel };
}

const nameOf = (model: ReviewerModel["model"]): string => `${model.provider}/${model.id}`;
