import { hash } from "node:crypto";
import { rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import { readJsonFile, writeJsonFile } from "../local/json-file.ts";
import { stateDirectory } from "../local/settings.ts";
import { fields, text } from "../local/shape.ts";

/** The path is checked at the start, and not after the person has spent an hour on the review. */
export function resultFileOption(): Option {
  return new Option("--result-file <path>", "write a review's result there as JSON, once it comes").argParser(
    (given) => {
      const [file, folder] = [given, dirname(given)].map((path) => statSync(path, { throwIfNoEntry: false }));

      // The result is renamed into place, which would replace a pipe or a device.
      if (file && !file.isFile()) throw new InvalidArgumentError("Name an ordinary file, or use --json to print it.");
      if (!folder?.isDirectory()) throw new InvalidArgumentError("Name a file in a folder that exists.");

      return new ResultFile(resolve(given));
    },
  );
}

/** Holds nothing, or the result of the last review that named it. */
export class ResultFile {
  readonly path: string;
  /** Names the review whose background process may write here. */
  readonly #reservation: string;

  constructor(path: string) {
    this.path = path;
    this.#reservation = join(stateDirectory(), `result-${hash("sha256", path).slice(0, 24)}`);
  }

  /** Deletes an earlier review's result, and keeps one that is still to come from being written. */
  clear(): void {
    for (const path of [this.#reservation, this.path]) rmSync(path, { force: true });
  }

  reserveFor(launchId: string): void {
    writeJsonFile(this.#reservation, { launchId });
  }

  isReservedFor(launchId: string): boolean {
    return readJsonFile(this.#reservation, fields({ launchId: text })).launchId === launchId;
  }

  write(result: object): void {
    writeJsonFile(this.path, result);
    rmSync(this.#reservation, { force: true });
  }
}
