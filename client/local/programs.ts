import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function isOnPath(program: string): boolean {
  return process.env.PATH?.split(delimiter).some((folder) => existsSync(join(folder, program))) ?? false;
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
