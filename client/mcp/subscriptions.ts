import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readJsonFile, writeJsonFile } from "../local/json-file.ts";
import { amount, isRecord, mapOf } from "../local/shape.ts";

/** Only a monitor says which event is its last, so the oldest make room. */
const MAX_SUBJECTS = 500;

/**
 * What one bridge follows, and up to which event it has pushed each. The file is named for the process, so two
 * conversations in one project keep theirs apart, and the next bridge there takes over from one that has ended.
 */
export class Subscriptions {
  readonly #directory: string;
  readonly #file: string;
  readonly #cursors = new Map<string, number>();

  constructor(directory: string) {
    this.#directory = directory;
    this.#file = join(directory, String(process.pid));
  }

  /** Where to read on so that none misses an event. Absent if nothing is followed. */
  get cursor(): number | undefined {
    return this.#cursors.size > 0 ? Math.min(...this.#cursors.values()) : undefined;
  }

  inherit(): void {
    const owners = existsSync(this.#directory) ? readdirSync(this.#directory) : [];

    for (const owner of owners.filter((name) => /^\d+$/.test(name) && !isOtherProcess(Number(name)))) {
      // Of two bridges that start at once, only one can rename it.
      if (!tryRename(join(this.#directory, owner), this.#file)) continue;

      for (const [subject, cursor] of Object.entries(readJsonFile(this.#file, mapOf(amount)))) {
        this.#cursors.set(subject, Math.max(cursor, this.#cursors.get(subject) ?? 0));
      }
      this.#save();
    }
  }

  add(subject: string, cursor: number): void {
    if (!this.#cursors.has(subject)) this.#cursors.set(subject, cursor);

    const oldest = [...this.#cursors.keys()].slice(0, -MAX_SUBJECTS);
    this.remove((candidate) => oldest.includes(candidate));
  }

  remove(matches: (subject: string) => boolean): void {
    for (const subject of [...this.#cursors.keys()].filter(matches)) this.#cursors.delete(subject);
    this.#save();
  }

  wants(subject: string, eventId: number): boolean {
    return eventId > (this.#cursors.get(subject) ?? Number.POSITIVE_INFINITY);
  }

  advance(cursor: number): void {
    for (const [subject, earlier] of this.#cursors) this.#cursors.set(subject, Math.max(earlier, cursor));
    this.#save();
  }

  #save(): void {
    if (this.#cursors.size > 0) writeJsonFile(this.#file, Object.fromEntries(this.#cursors));
    else rmSync(this.#file, { force: true });
  }
}

function isOtherProcess(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    if (isRecord(error) && error.code === "ENOENT") return false;
    throw error;
  }
}
