import { type ExecFileOptions, execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

export function isOnPath(program: string): boolean {
  return process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, program))) ?? false;
}

/** Runs a program with no input, and gives what it prints. A failure has its `code`, `stdout` and `stderr`. */
export async function outputOf(program: string, args: string[], options?: ExecFileOptions): Promise<string> {
  const running = promisify(execFile)(program, args, { ...options, encoding: "utf8" });
  running.child.stdin?.end();
  return (await running).stdout;
}

/** The file that this command was started from. */
export function ownScript(): string {
  return realpathSync(String(process.argv[1]));
}
