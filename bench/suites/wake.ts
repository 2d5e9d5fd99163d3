import { setTimeout as sleep } from "node:timers/promises";
import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Random } from "../../test/support/random.ts";
import type { Repo } from "../../test/support/repo.ts";
import type { Stack } from "../../test/support/stack.ts";
import { LATENCY, repeat, rest, timed, unhindered, withStack } from "../measure.ts";
import { against, duration, percentile, printTable, type Suite, spread } from "../report.ts";
import { POLL_EVERY, poll } from "../rivals/poller.ts";

const SAMPLES = 30;
const DEBOUNCE = 300;
/** The poller's minute passes this many times faster. */
const SCALE = 30;

interface Change {
  name: string;
  /** What CI has said beforehand. */
  ci: "in_progress" | "failure";
  make(pull: Pull, repo: Repo, stack: Stack): Promise<unknown>;
  report: RegExp;
  /** The part of the wait that was asked for. */
  quiet: number;
  target?: number;
}

const changes: Change[] = [
  {
    name: "A failing check",
    ci: "in_progress",
    make: (pull) => pull.check("test", "failure"),
    report: /CI failed/,
    quiet: 0,
    target: LATENCY + 100,
  },
  {
    name: "A conflict",
    ci: "in_progress",
    make: (pull, repo) => repo.push({ [pull.branch]: "Theirs\n" }),
    report: /Conflict/,
    quiet: 0,
  },
  {
    name: "A comment, beyond its debounce",
    ci: "failure",
    make: (pull, _, stack) => pull.as(stack.bob).comment("Why?"),
    report: /Feedback/,
    quiet: DEBOUNCE,
  },
];

async function prepare(stack: Stack, { ci }: Change, index: number): Promise<[Pull, Repo]> {
  const repo = await stack.createRepo({ policy: { debounceMinutes: DEBOUNCE / 60_000 } });
  const pull = await repo.openPull({ branch: `change-${index}`, files: { [`change-${index}`]: "Ours\n" } });
  await pull.check("test", ci);

  return [pull, repo];
}

/** From GitHub's sending the webhook to the MCP client's having the report. */
async function ours(stack: Stack, change: Change): Promise<number[]> {
  const agent = await stack.agent("alice");
  const scenes = await repeat(SAMPLES, (index) => prepare(stack, change, index));
  for (const [pull] of scenes) await agent.call("pr_monitor", { action: "start", ...pull.ref, announceOnStart: false });
  await rest(stack);
  await stack.faults({ latencyMs: LATENCY });

  const times: number[] = [];
  for (const [pull, repo] of scenes) {
    const woken = agent.next(change.report).then(() => performance.now());
    await sleep(30);

    let changedAt: number | undefined;
    const stop = stack.sandbox.onEvent(() => {
      changedAt ??= performance.now();
    });
    await change.make(pull, repo, stack);
    times.push((await woken) - (changedAt ?? Number.NaN) - change.quiet);
    stop();
  }

  await stack.faults();
  return times;
}

/** The change falls at a random point of the poller's minute. Its wait is scaled back up, and one trip added. */
async function polled(stack: Stack, change: Change, random: Random): Promise<number[]> {
  const period = POLL_EVERY / SCALE;
  const scenes = await repeat(SAMPLES, (index) => prepare(stack, change, index));
  await rest(stack);

  const race = async ([pull, repo]: [Pull, Repo]): Promise<number> => {
    await sleep(random.below(period));
    const before = await poll(stack.alice, pull);
    const noticed = (async (): Promise<void> => {
      for (let answer = before; answer === before; answer = await poll(stack.alice, pull)) await sleep(period);
    })();

    await sleep(random.below(period * 0.95));
    await change.make(pull, repo, stack);
    return (await timed(() => noticed)) * SCALE + LATENCY;
  };

  return Promise.all(scenes.map(race));
}

export const wake: Suite = (random) =>
  withStack({ bindings: unhindered }, async (stack) => {
    const rows = [];

    for (const change of changes) {
      const times = await ours(stack, change);
      const { name, target } = change;
      const verdict = target ? against(`${duration(target)} at p95`, percentile(times, 0.95) <= target) : "";
      rows.push([name, spread(times), spread(await polled(stack, change, random)), verdict]);
    }

    printTable(
      `From a change on GitHub to the agent: p50 / p95 of ${SAMPLES}`,
      ["Change", "Pullwire", "A 60 s poller", "Target"],
      rows,
    );
  });
