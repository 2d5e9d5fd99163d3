import { ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { basename } from "node:path";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const PARENT_CHECK_MS = 200;
const firstParent = process.ppid;

/** Resolves on Ctrl-C, on a signal to end, or when the npm that started us is gone. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of STOP_SIGNALS) {
      // Miniflare's listener would exit at once, before the sandbox has closed.
      process.removeAllListeners(signal);
      process.on(signal, () => resolve());
    }

    // npm cannot pass on SIGKILL, and the shell that npx puts in between passes on nothing.
    if (process.env.npm_lifecycle_event) {
      setInterval(() => process.ppid !== firstParent && resolve(), PARENT_CHECK_MS).unref();
    }
  });
}

/** After `kill -9`, workerd would live on with our port and our databases. */
export function tieWorkerdToThisProcess(): void {
  // Miniflare does not expose the process that it starts.
  subscribe("child_process", (message) => {
    const child = message instanceof Object && "process" in message ? message.process : undefined;
    if (child instanceof ChildProcess)
      child.once("spawn", () => basename(child.spawnfile) === "workerd" && tieToThisProcess(child));
  });
}

/** A shell waits on a pipe from this process, and ends the child when the pipe closes. Windows does this by itself. */
export function tieToThisProcess(child: ChildProcess): void {
  if (process.platform === "win32") return;

  const script = 'trap "" INT HUP; read -r _; kill -9 "$0"';
  const guard = spawn("/bin/sh", ["-c", script, String(child.pid)], { stdio: ["pipe", "ignore", "ignore"] });
  child.once("exit", () => guard.kill("SIGKILL"));
}
