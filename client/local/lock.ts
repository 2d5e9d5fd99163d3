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
  const lock = new DatabaseSync(path, { timeout: WAIT_MS });

  try {
    lock.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return lock;
  } catch (cause) {
    lock.close();
    throw isRecord(cause) && cause.errcode === SQLITE_BUSY ? new Error(whenHeld) : cause;
  }
}
