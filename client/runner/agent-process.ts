import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { ndJsonStream, type Stream } from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../local/errors.ts";

/** How long an agent gets to save its conversation and end, first by itself and then on SIGTERM. */
const GRACE_MS = 2000;

/** Descriptor 3 closes when the runner dies, even by SIGKILL. The first line then ends the whole process group. */
const SUPERVISOR = `(trap '' TERM; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
exec /bin/sh -c "$0" 3<&-`;

export interface Exit {
  code: number | null;
  /** As in "the agent exited with code 1". */
  description: string;
}

/** An agent's command and all that it starts, in a process group of their own. */
export class AgentProcess {
  readonly stream: Stream;
  readonly exited: Promise<Exit>;
  readonly #child: ChildProcessWithoutNullStreams;

  constructor(command: string, options: { cwd: string; env: NodeJS.ProcessEnv }, onStderr: (line: string) => void) {
    this.#child = spawn("/bin/sh", ["-c", SUPERVISOR, command], {
      ...options,
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    const { stdin, stdout, stderr } = this.#child;

    this.stream = ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout));
    createInterface({ input: stderr }).on("line", onStderr);

    this.exited = once(this.#child, "exit").then(
      ([code, signal]) => ({ code, description: signal ? `was ended by ${signal}` : `exited with code ${code}` }),
      (error: unknown) => ({ code: null, description: `could not start (${messageOf(error)})` }),
    );
  }

  /** How it ended, if it does so soon. */
  exitSoon(): Promise<Exit | undefined> {
    return Promise.race([this.exited, sleep(GRACE_MS, undefined, { ref: false })]);
  }

  async stop(): Promise<void> {
    this.#child.stdin.end();
    await this.exitSoon();

    this.#signal("SIGTERM");
    await this.exitSoon();

    this.#signal("SIGKILL");
    await this.exited;
    for (const stream of this.#child.stdio) stream?.destroy();
  }

  #signal(signal: NodeJS.Signals): void {
    try {
      if (this.#child.pid) process.kill(-this.#child.pid, signal);
    } catch {
      // The whole group has ended already.
    }
  }
}
