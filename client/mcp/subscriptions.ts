import { existsSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readJsonFile, writeJsonFile } from "../local/json-file.ts";
import { amount, isRecord, mapOf } from "../local/shape.ts";

/** Only a monitor or a watch says which event is its last, so the oldest make room. */
const MAX_SUBSCRIPTIONS = 500;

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
    for (const pid of this.#bridges().filter((pid) => !isOtherProcess(pid))) {
      // Of two bridges that start at once, only one can rename it.
      if (!tryRename(join(this.#directory, String(pid)), this.#file)) continue;

      for (const [name, cursor] of Object.entries(readJsonFile(this.#file, mapOf(amount)))) {
        this.#cursors.set(name, Math.max(cursor, this.#cursors.get(name) ?? 0));
      }
      this.#save();
    }
  }

  add(name: string, cursor: number): void {
    if (!this.#cursors.has(name)) this.#cursors.set(name, cursor);
    this.remove([...this.#cursors.keys()].slice(0, -MAX_SUBSCRIPTIONS));
  }

  remove(names: string[]): void {
    for (const name of names) this.#cursors.delete(name);
    this.#save();
  }

  wants(name: string, eventId: number): boolean {
    return eventId > (this.#cursors.get(name) ?? Number.POSITIVE_INFINITY);
  }

  /** Whether this bridge follows it, or another that is running in the project. */
  isFollowedInProject(name: string): boolean {
    const follows = (pid: number): boolean => name in readJsonFile(join(this.#directory, String(pid)), mapOf(amount));
    return this.#cursors.has(name) || this.#bridges().filter(isOtherProcess).some(follows);
  }

  advance(cursor: number): void {
    for (const [name, earlier] of this.#cursors) this.#cursors.set(name, Math.max(earlier, cursor));
    this.#save();
  }

  #bridges(): number[] {
    return existsSync(this.#directory) ? readdirSync(this.#directory).map(Number).filter(Number.isInteger) : [];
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
