import { setTimeout as sleep } from "node:timers/promises";
import type { Trip } from "../sandbox/index.ts";
import { type Stack, type StackOptions, startStack } from "../test/support/stack.ts";

export const LATENCY = 100;
/** Longer than a burst of hints is given to end, so that reads which a call causes are counted with it. */
const AFTERMATH = 450;

export interface Measured<T> {
  result: T;
  ms: number;
  /** Requests in series that the caller waited for. */
  trips: number;
  /** All requests until the Worker came to rest, background ones included. */
  requests: number;
  points: number;
}

/** One agent makes far more calls here than its rate limit allows, and no sweep falls into a measurement. */
export const unhindered = {
  AGENT_CALLS_PER_MINUTE: "1000000",
  AGENT_GITHUB_REQUESTS_PER_HOUR: "1000000",
  SWEEP_SECONDS: "86400",
};

export async function withStack(options: StackOptions, use: (stack: Stack) => Promise<void>): Promise<void> {
  const stack = await startStack({ realTimers: true, ...options });
  stack.settleTimeoutMs = 300_000;

  try {
    await use(stack);
  } finally {
    await stack.close();
  }
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();

  return performance.now() - start;
}

export async function repeat<T>(times: number, work: (index: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let index = 0; index < times; index++) results.push(await work(index));

  return results;
}

/** Times `work`, after as many runs again to warm it up. */
export async function sample(times: number, work: () => Promise<unknown>): Promise<number[]> {
  return (await repeat(2 * times, () => timed(work))).slice(times);
}

export async function rest(stack: Stack): Promise<void> {
  await stack.settle();
  await sleep(AFTERMATH);
  await stack.settle();
}

function inSeries(traffic: Trip[]): number {
  let trips = 0;
  let freeAt = 0;

  for (const { start, end } of traffic.toSorted((left, right) => left.end - right.end)) {
    if (start < freeAt) continue;
    trips++;
    freeAt = end;
  }

  return trips;
}

export function pointsOf(traffic: Trip[]): number {
  return traffic.reduce((sum, { cost }) => sum + cost, 0);
}

/** Runs one call with GitHub 100 ms away, and counts what it asked of GitHub. */
export async function measure<T>(stack: Stack, call: () => Promise<T>): Promise<Measured<T>> {
  await stack.settle();
  await stack.clearRequests();
  await stack.faults({ latencyMs: LATENCY });

  const start = performance.now();
  const result = await call();
  const end = performance.now();

  await stack.faults();
  await rest(stack);

  const traffic = stack.sandbox.traffic();
  const awaited = traffic.filter((trip) => trip.end <= performance.timeOrigin + end);
  return { result, ms: end - start, trips: inSeries(awaited), requests: traffic.length, points: pointsOf(traffic) };
}
