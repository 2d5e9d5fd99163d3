import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Script } from "../../../sandbox/demo/acp-agent.ts";
import { unattended } from "../../../sandbox/demo/unattended-story.ts";
import { gitWith } from "../../local/git.ts";
import { shellLine } from "../hosts/set-up.ts";
import { isSource, packageRoot } from "../package.ts";
import type { Launch } from "./launch.ts";
import { tieToThisProcess } from "./lifetime.ts";
import { printEvent } from "./log.ts";

/** Long enough to see each job running on the dashboard. */
const THINKING_MS = 6000;

const CLI = join(packageRoot, isSource ? "client/cli/main.ts" : "dist/cli/main.js");
const AGENT = join(packageRoot, isSource ? "sandbox/demo/acp-agent.ts" : "dist/cli/acp-agent.js");

interface DemoRunner {
  login: string;
  url: string;
  token: string;
  /** With the login's GitHub token in it. */
  remote: string;
}

/** Starts `pullwire run` in a fresh clone, with a scripted agent and none of the user's own settings. */
export async function startDemoRunner({ onClose }: Launch, { login, url, token, remote }: DemoRunner): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "pullwire-runner-"));
  onClose(() => rm(folder, { recursive: true, force: true, maxRetries: 3 }));

  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    GIT_CONFIG_GLOBAL: devNull,
    PULLWIRE_URL: url,
    PULLWIRE_TOKEN: token,
  };
  const identity = ["--config", `user.name=${login}`, "--config", `user.email=${login}@example.com`];
  await gitWith({ env }, folder, "clone", "--quiet", ...identity, remote, "clone");

  const { path, first, flaws } = unattended;
  const script = JSON.stringify({ path, first, flaws, pauseMs: THINKING_MS } satisfies Script);
  const agent = shellLine([process.execPath, AGENT, script]);

  const child = spawn(process.execPath, [CLI, "run", "--acp", agent], { cwd: join(folder, "clone"), env });
  const closed = once(child, "close");
  tieToThisProcess(child);
  child.stdout.resume();
  createInterface(child.stderr).on("line", (line) => line.startsWith("pullwire:") && printEvent("pullwire", line));

  onClose(() => {
    child.kill();
    return closed;
  });
}
