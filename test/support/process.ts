import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { vi } from "vitest";
import { packageRoot } from "../../client/cli/package.ts";

const START_TIMEOUT_MS = 45_000;

/** A real process in a group of its own, so that everything it leaves behind can be seen and ended. */
export class Launched {
  stdout = "";
  stderr = "";
  /** The exit code, once the process and all that share its output are gone. */
  readonly exited: Promise<number | null>;
  readonly #child: ChildProcess;

  constructor(command: string, args: string[], env: Record<string, string | undefined> = {}) {
    this.#child = spawn(command, args, { cwd: packageRoot, detached: true, env: { ...process.env, ...env } });
    this.#child.stdout?.on("data", (chunk) => {
      this.stdout += chunk;
    });
    this.#child.stderr?.on("data", (chunk) => {
      this.stderr += chunk;
    });
    this.exited = once(this.#child, "close").then(([code]) => code);
  }

  /** Waits for the pattern on stdout, and fails with all output if it does not come. */
  async printed(pattern: RegExp): Promise<RegExpExecArray> {
    const settled = (): boolean => pattern.test(this.stdout) || this.#child.exitCode !== null;
    await vi.waitUntil(settled, { timeout: START_TIMEOUT_MS, interval: 25 }).catch(() => {});

    const match = pattern.exec(this.stdout);
    if (!match) throw new Error(`It did not print ${pattern}:\n${this.stdout}\n${this.stderr}`);
    return match;
  }

  type(text: string): void {
    this.#child.stdin?.write(text);
  }

  /** Writes this as the last of its input. */
  closeInput(text = ""): void {
    this.#child.stdin?.end(text);
  }

  signal(signal: NodeJS.Signals): void {
    this.#child.kill(signal);
  }

  /** As a terminal does on Ctrl-C. */
  signalGroup(signal: NodeJS.Signals): void {
    process.kill(-Number(this.#child.pid), signal);
  }

  /** The live processes of the group. */
  processes(): { pid: number; command: string }[] {
    const rows = execFileSync("ps", ["-A", "-o", "pgid=,pid=,stat=,args="], { encoding: "utf8" }).split("\n");

    return rows.flatMap((row) => {
      const [group, pid, status, ...args] = row.trim().split(/\s+/);
      const alive = Number(group) === this.#child.pid && !status?.startsWith("Z");
      return alive ? [{ pid: Number(pid), command: args.join(" ") }] : [];
    });
  }

  async end(): Promise<void> {
    if (this.processes().length > 0) this.signalGroup("SIGTERM");
    await this.exited;
  }
}
