import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdir, mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { shellLine } from "../../client/cli/hosts/set-up.ts";
import { packageRoot } from "../../client/cli/package.ts";
import type { Random } from "../../test/support/random.ts";
import type { Stack } from "../../test/support/stack.ts";
import { BUILT_CLI, checkOut, run } from "../interfaces.ts";
import { LATENCY, repeat, rest, unhindered, withStack } from "../measure.ts";
import { against, percentile, printTable, type Suite, spread } from "../report.ts";

const SAMPLES = 20;
const TARGET_MS = 1000;
const FILES = [20, 10_000];

/** Its first line shows in the runner's output as soon as its process exists. */
const AGENT = `echo running >&2; exec ${shellLine([process.execPath, join(packageRoot, "sandbox/demo/acp-agent.ts")])}`;
const MILESTONES = [/stderr: running/, /prompt: /, /review: Done/];

async function pushFiles(clone: string, count: number, random: Random): Promise<void> {
  for (let index = 0; index < count; index++) {
    const folder = join(clone, `part-${index % 100}`);
    const lines = Array.from({ length: 1 + random.below(200) }, () => `step(${random.below(1e9)});\n`);

    await mkdir(folder, { recursive: true });
    await writeFile(join(folder, `${index}.js`), lines.join(""));
  }

  const identity = ["-c", "user.name=alice", "-c", "user.email=alice@example.com", "-c", "commit.gpgSign=false"];
  for (const args of [
    ["add", "."],
    [...identity, "commit", "--quiet", "--message=Add files"],
    ["push", "--quiet"],
  ]) {
    await run("git", args, { cwd: clone });
  }
}

/** For each request, the time from its being sent to each milestone. The clone has the base, and none of the heads. */
async function measureRequests(stack: Stack, files: number, random: Random): Promise<number[][]> {
  await using cleanup = new AsyncDisposableStack();
  const repo = await stack.createRepo();
  const cwd = await checkOut({ stack, pull: { repo: repo.name, branch: "main" } }, cleanup);
  await pushFiles(cwd, files, random);

  const requester = await stack.agent("carol");
  const { path: HOME } = cleanup.use(await mkdtempDisposable(join(tmpdir(), "pullwire-bench-")));
  const { token } = await stack.agent("bob");
  const env = { PATH: process.env.PATH, HOME, PULLWIRE_URL: stack.url, PULLWIRE_TOKEN: token };

  const runner = spawn(process.execPath, [BUILT_CLI, "run", "--verbose", "--acp", AGENT], { cwd, env });
  const exited = once(runner, "exit");
  cleanup.defer(async () => void (runner.kill() && (await exited)));
  const greeting = String(await once(runner.stderr, "data"));
  if (!greeting.includes("Ctrl-C stops it")) throw new Error(`The runner did not start: ${greeting}`);

  runner.stderr.pipe(process.stderr);

  const lines = on(createInterface({ input: runner.stdout }), "line", { close: ["close"] });
  const printed = async (pattern: RegExp): Promise<void> => {
    const { value: [line] = [], done } = await lines.next();
    if (done || /review: Failed/.test(line)) throw new Error(`The runner did not print ${pattern}: ${line}`);
    if (!pattern.test(line)) await printed(pattern);
  };

  return await repeat(SAMPLES, async () => {
    const pull = await repo.openPull();
    await rest(stack);
    await stack.faults({ latencyMs: LATENCY });

    const start = performance.now();
    const [times] = await Promise.all([
      repeat(MILESTONES.length, (index) => printed(MILESTONES[index] ?? /$^/).then(() => performance.now() - start)),
      requester.call("review_create", { ...pull.ref, reviewers: ["bob"] }),
    ]);

    await stack.faults();
    return times;
  });
}

export const runner: Suite = (random) =>
  withStack({ bindings: unhindered }, async (stack) => {
    const rows = [];

    for (const files of FILES) {
      const samples = await measureRequests(stack, files, random);
      const columns = MILESTONES.map((_, index) => samples.map((times) => times[index] ?? Number.NaN));
      const isMet = percentile(columns[0] ?? [], 0.95) <= TARGET_MS;

      rows.push([files, ...columns.map(spread), against("starts in 1 s at p95", isMet)]);
    }

    printTable(
      `From a request for a review, with only a runner listening: p50 / p95 of ${SAMPLES}`,
      [
        "Files in the clone",
        "The agent's process starts",
        "It has its worktree and prompt",
        "The job is done",
        "Target",
      ],
      rows,
    );
  });
