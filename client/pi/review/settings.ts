import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../local/errors.ts";
import { editJsonFile, readJsonFile } from "../../local/json-file.ts";
import { fields, flag, mapOf, text } from "../../local/shape.ts";

const shape = fields({ enabled: flag, models: mapOf(text), promptFile: text, bash: flag });
const path = (): string => join(getAgentDir(), "review.json");

export interface ReviewSettings {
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
