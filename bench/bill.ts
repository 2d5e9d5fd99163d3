import type { Usage } from "../test/support/worker/protocol.ts";

/** What a stretch of work used. `awakeMs` is how long objects could not hibernate. */
export interface Spent {
  requests: number;
  calls: Record<string, number>;
  rowsWritten: number;
  awakeMs: number;
  githubRequests: number;
  points: number;
}

/** Cloudflare's prices on the $5 plan: what a month includes, and dollars for each further million. */
const PRICES = {
  requests: { included: 10e6, perMillion: 0.3 },
  cpuMs: { included: 30e6, perMillion: 0.02 },
  calls: { included: 1e6, perMillion: 0.15 },
  gigabyteSeconds: { included: 400_000, perMillion: 12.5 },
  rowsWritten: { included: 50e6, perMillion: 1 },
};

const PLAN = 5;
const OBJECT_GIGABYTES = 0.128;
/** Neither can be measured here. Both are above the whole time of a cached tool call. */
const ASSUMED_MS = { cpuPerRequest: 10, awakePerCall: 10 };

export function callsOf({ calls }: Pick<Usage, "calls">): number {
  return Object.values(calls).reduce((sum, count) => sum + count, 0);
}

export function combine(...parts: [Spent, times: number][]): Spent {
  const sum = (pick: (spent: Spent) => number): number =>
    Math.round(parts.reduce((total, [spent, times]) => total + pick(spent) * times, 0));
  const classes = new Set(parts.flatMap(([{ calls }]) => Object.keys(calls)));

  return {
    requests: sum(({ requests }) => requests),
    calls: Object.fromEntries([...classes].map((name) => [name, sum(({ calls }) => calls[name] ?? 0)])),
    rowsWritten: sum(({ rowsWritten }) => rowsWritten),
    awakeMs: sum(({ awakeMs }) => awakeMs),
    githubRequests: sum(({ githubRequests }) => githubRequests),
    points: sum(({ points }) => points),
  };
}

export function gigabyteSecondsOf(spent: Spent): number {
  return Math.round(((spent.awakeMs + callsOf(spent) * ASSUMED_MS.awakePerCall) / 1000) * OBJECT_GIGABYTES);
}

export function dollarsFor(month: Spent): number {
  const over = (used: number, { included, perMillion }: (typeof PRICES)["calls"]): number =>
    Math.ceil(Math.max(0, used - included) / 1e6) * perMillion;

  return (
    PLAN +
    over(month.requests, PRICES.requests) +
    over(month.requests * ASSUMED_MS.cpuPerRequest, PRICES.cpuMs) +
    over(callsOf(month), PRICES.calls) +
    over(gigabyteSecondsOf(month), PRICES.gigabyteSeconds) +
    over(month.rowsWritten, PRICES.rowsWritten)
  );
}
