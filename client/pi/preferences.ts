import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { readJsonFile, writeJsonFile } from "../local/json-file.ts";
import { fields, flag, listOf, text } from "../local/shape.ts";

const shape = fields({ footer: flag, approvals: listOf(fields({ server: text, repo: text, operation: text })) });
type Preferences = ReturnType<typeof shape>;

export function preferencesPath(): string {
  return join(getAgentDir(), "pullwire.json");
}

export function readPreferences(): Preferences {
  return readJsonFile(preferencesPath(), shape);
}

export function updatePreferences(change: (preferences: Preferences) => Preferences): void {
  writeJsonFile(preferencesPath(), change(readPreferences()));
}
