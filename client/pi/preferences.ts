import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { editJsonFile, readJsonFile } from "../local/json-file.ts";
import { fields, flag, listOf, text } from "../local/shape.ts";

const shape = fields({ footer: flag, approvals: listOf(fields({ server: text, repo: text, operation: text })) });
type Preferences = ReturnType<typeof shape>;

export function preferencesPath(): string {
  return join(getAgentDir(), "pullwire.json");
}

export function readPreferences(): Preferences {
  return readJsonFile(preferencesPath(), shape);
}

export function setPreference<Key extends keyof Preferences>(key: Key, value: Required<Preferences>[Key]): void {
  editJsonFile(preferencesPath(), [key], value);
}
