import { DatabaseSync } from "node:sqlite";
import { isRecord } from "./shape.ts";

/** Long enough for a process that was just told to stop. */
const WAIT_MS = 2000;
const SQLITE_BUSY = 5;

export interface Lock {
  close(): void;
}

/** Throws `whenHeld` if another process has it. SQLite's lock is the kernel's, so it ends with its process. */
export function takeLock(path: string, whenHeld: string): Lock {
  const lock = tryLock(path, WAIT_MS);
  if (!lock) throw new Error(whenHeld);
  return lock;
}

export function tryLock(path: string, waitMs = 0): Lock | undefined {
  const lock = new DatabaseSync(path, { timeout: waitMs });

  try {
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return lock;
  } catch (cause) {
    lock.close();
    if (isRecord(cause) && cause.errcode === SQLITE_BUSY) return undefined;
    throw cause;
  }
}
