import { setTimeout as sleep } from "node:timers/promises";
import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Trip } from "../../sandbox/index.ts";
import type { QueueScene } from "../../test/merge/queue-scene.ts";
import type { Random } from "../../test/support/random.ts";
import type { Stack } from "../../test/support/stack.ts";
import type { Queues } from "../../worker/contract.ts";
import { MINUTE, SECOND } from "../../worker/core/time.ts";
import { LATENCY, rest } from "../measure.ts";
import type { BusyBranch } from "./branch.ts";
import { CI_TIME, Ci } from "./ci.ts";
import { draw, type Outcome, type Work } from "./work.ts";

/** How many checks fail on other pull requests during a scene. */
const FAILURES = 10;
/** A queue that is not done after so many CI durations for each member is stuck. */
const LONGEST = 2;
/** Timers that are closer together than this fire in one move of the clock. */
const SHORTEST_MOVE = 2 * SECOND;
/** Longer than the Worker waits for a burst of webhooks to end. */
const REACTION = 400;

/** From GitHub's sending the webhook of a failing check until the agent has the report. */
interface ReportTime {
  ms: number;
  /** For how much of that this process was busy, mostly with being GitHub. It sends and hears nothing meanwhile. */
  sandboxMs: number;
}

export interface Played extends Outcome {
  traffic: Trip[];
  /** The events that the members' agents were sent. */
  wakes: number;
  stayedGreen: boolean;
  reportTimes: ReportTime[];
  /** The same before the first entry, which shows what the machine adds. */
  idleReportTimes: ReportTime[];
}

/** `settle` calls every object again and again, which would slow what is being timed. So this comes before it. */
async function untilSilent(stack: Stack, ms: number): Promise<void> {
  const isBusy = (): boolean =>
    stack.sandbox.traffic().some(({ end }) => end > performance.timeOrigin + performance.now() - ms);

  do await sleep(ms);
  while (isBusy());
}

async function timeFailure({ stack, agent }: QueueScene, pull: Pull): Promise<ReportTime> {
  let sent = performance.eventLoopUtilization();
  const stop = stack.sandbox.onEvent(({ name, payload }) => {
    if (name === "check_run" && JSON.stringify(payload).includes(pull.headSha))
      sent = performance.eventLoopUtilization();
  });

  const reported = agent.next(({ pr, text }) => pr.endsWith(`#${pull.number}`) && /CI failed/.test(text), MINUTE);
  const [{ idle, active }] = await Promise.all([
    reported.then(() => performance.eventLoopUtilization(sent)),
    pull.check("lint", "failure"),
  ]);
  stop();

  return { ms: idle + active, sandboxMs: active };
}

async function queueLength({ stack, repo, agent }: QueueScene): Promise<number> {
  const headers = { authorization: `Bearer ${agent.token}` };
  const response = await fetch(`${stack.url}/api/queues?repo=${repo.name}`, { headers });
  const { queues }: Queues = JSON.parse(await response.text());

  return queues.flatMap(({ members }) => members).length;
}

/** Moves the clock to the Worker's next timer or the next end of a run, and lets all happen that follows. */
async function step(stack: Stack, ci: Ci): Promise<void> {
  const [alarm] = await stack.alarms();
  const next = Math.min(Math.max(alarm?.at ?? Infinity, stack.now() + SHORTEST_MOVE), ci.nextEnd);

  await stack.moveClocks(Math.max(0, next - stack.now()));
  await untilSilent(stack, (await ci.endDueRuns()) ? REACTION : LATENCY / 2);
}

/** Turns auto-merge on for each member in order, and plays CI until each has merged or been ejected. */
export async function play({ scene, members, bystanders }: BusyBranch, work: Work, random: Random): Promise<Played> {
  const { stack } = scene;
  const ci = new Ci(scene, work);
  const pulls = members.map(([pull]) => pull);

  await stack.faults({ latencyMs: LATENCY });
  const failing = draw(random, bystanders, 2 * FAILURES);
  const idleReportTimes: ReportTime[] = [];
  for (const pull of failing.splice(FAILURES)) idleReportTimes.push(await timeFailure(scene, pull));
  await rest(stack);

  // The other failures each come just after a merge. The Worker is busiest after the first, which all must hear of.
  const laterMerges = [...pulls.keys()].slice(1, pulls.length - work.clashes.length);
  const failsAfter = new Set([0, ...draw(random, laterMerges, FAILURES - 1)]);
  const reportTimes: ReportTime[] = [];
  let reports = Promise.resolve();
  let merges = 0;

  const stop = stack.sandbox.onEvent((event) => {
    void ci.hear(event);
    if (event.name !== "pull_request" || event.action !== "closed") return;
    if (!pulls.some(({ number }) => number === event.number)) return;

    const pull = failsAfter.has(merges++) && failing.pop();
    if (pull) reports = reports.then(async () => void reportTimes.push(await timeFailure(scene, pull)));
  });

  await stack.clearRequests();
  const start = stack.now();
  for (const [pull, agent] of members)
    await agent.call("pr_monitor", { action: "start", ...pull.ref, autoMerge: true });

  let stayedGreen = true;
  for (let checked = 0; ; await step(stack, ci)) {
    await reports;
    await stack.settle();
    if (merges > checked) stayedGreen &&= await ci.passes("main");
    checked = merges;

    const waiting = await queueLength(scene);
    if (ci.started > 0 && waiting === 0) break;
    if (stack.now() > start + LONGEST * members.length * CI_TIME) throw new Error(`${waiting} still wait to merge.`);
  }
  const durations = (stack.now() - start) / CI_TIME;
  stop();

  // What the last merge causes, such as the check of the others' mergeability, is counted with it.
  for (const wait of [5 * SECOND, 25 * SECOND]) await stack.advance(wait);
  const agents = new Set(members.map(([, agent]) => agent));
  const events = await Promise.all([...agents].map((agent) => agent.drain()));

  return {
    merged: (await scene.merged(pulls)).filter(Boolean).length,
    runs: ci.started,
    durations,
    traffic: stack.sandbox.traffic(),
    wakes: events.flat().length,
    stayedGreen,
    reportTimes,
    idleReportTimes,
  };
}
