import { join } from "node:path";
import { readJsonFile } from "./json-file.ts";
import { amount, fields, flag, isRecord, listOf, type Reader, text } from "./shape.ts";

const projectShape = fields({
  debounceMinutes: amount,
  maxCiWaitMinutes: amount,
  flushOnCiFailure: flag,
  announceOnStart: flag,
  onlyMyTurn: flag,
  reviewers: listOf(text),
});
export type ProjectSettings = ReturnType<typeof projectShape>;

const RESERVED = ["url", "server", "token", "agents", "autoMerge", "autonomy"];

const readProject: Reader<ProjectSettings> = (value, path) => {
  const reserved = RESERVED.find((key) => isRecord(value) && key in value);
  if (reserved) throw new Error(`a project cannot set the server, the token or auto-merge. Remove "${reserved}".`);

  return projectShape(value, path);
};

/** `.pullwire.json`, and over it the file in the host's folder. Call it only for a project that is trusted. */
export function loadProjectSettings(root: string, hostFolder = ".pi"): ProjectSettings {
  return {
    ...readJsonFile(join(root, ".pullwire.json"), readProject),
    ...readJsonFile(join(root, hostFolder, "pullwire.json"), readProject),
  };
}
