import type { Context } from "./context.ts";
import { type Hint, lags, type Urgency, warns, weigh } from "./hint.ts";
import type { Snapshot } from "./snapshot.ts";
import { earliest, nextDelay, SECOND } from "./time.ts";

/** How long a burst of ordinary hints is given to end. */
const BURST = 200;
/** Ordinary hints get this many reads in a row, and after that one for each `PACE`. */
const READS_IN_A_ROW = 20;
const PACE = 5 * SECOND;
const LAG_DELAYS = { first: 500, total: 8.5 * SECOND };
/** After these, the sweep goes on asking. */
const MERGEABILITY_DELAYS = { first: 100, growth: 2.6, total: 15.5 * SECOND };
const MAX_WAITING = 200;

interface Waiting {
  hint: Hint;
  /** Hints are numbered, so that a read can tell which of them came before it. */
  number: number;
  /** Absent where only a caller's question brings the read. */
  dueAt?: number;
  /** How many reads have failed to show it. */
  misses: number;
}

/** What we have been told and not yet read, and so when to read next. */
export interface Freshness {
  waiting: Waiting[];
  lastHint: number;
  paceAt: number;
  /** How many reads in a row found mergeability unknown. */
  unknowns: number;
  /** The head and base that they were of. */
  unknownOf?: string;
  recheckAt?: number;
}

export const fresh: Freshness = { waiting: [], lastHint: 0, paceAt: 0, unknowns: 0 };

export interface Moment {
  now: number;
  attended: boolean;
}

export function isStale({ waiting }: Freshness): boolean {
  return waiting.some(({ misses }) => misses === 0);
}

/** When to look again for something that was announced, is not shown yet, and could stop a merge. */
export function warningDueAt({ waiting }: Freshness): number | undefined {
  return earliest(waiting.filter(({ hint, misses }) => misses > 0 && warns(hint)).map(({ dueAt }) => dueAt));
}

export function readDueAt({ waiting, recheckAt }: Freshness): number | undefined {
  return earliest([recheckAt, ...waiting.map(({ dueAt }) => dueAt)]);
}

function dueAt(urgency: Urgency, { paceAt }: Freshness, { now, attended }: Moment): number | undefined {
  if (urgency !== "soon" && attended) return now;
  if (urgency === "if-attended") return undefined;

  return Math.max(now + (urgency === "now" ? 0 : BURST), paceAt - READS_IN_A_ROW * PACE);
}

/** Adds a hint. `lastSeen` is the last hint that a read now under way began after. */
export function withHint(freshness: Freshness, hint: Hint, moment: Moment, lastSeen = 0): Freshness {
  const due = dueAt(hint.urgency, freshness, moment);
  const sign = JSON.stringify(hint.sign);
  const covers = (other: Waiting): boolean =>
    other.number > lastSeen &&
    other.misses === 0 &&
    (other.dueAt ?? Infinity) <= (due ?? Infinity) &&
    (other.hint.keepsWatched || !hint.keepsWatched) &&
    JSON.stringify(other.hint.sign) === sign;
  if (freshness.waiting.some(covers)) return freshness;

  const number = freshness.lastHint + 1;
  if (freshness.waiting.length < MAX_WAITING) {
    return { ...freshness, lastHint: number, waiting: [...freshness.waiting, { hint, number, dueAt: due, misses: 0 }] };
  }

  const keepsWatched = hint.keepsWatched || freshness.waiting.some((other) => other.hint.keepsWatched);
  const all = {
    hint: { urgency: hint.urgency, keepsWatched },
    number,
    dueAt: earliest([due, readDueAt(freshness)]),
    misses: 0,
  };
  return { ...freshness, lastHint: number, waiting: [all] };
}

/** Drops the hints that the snapshot shows, or that can be ticked off on it. */
export function absorb(freshness: Freshness, snapshot: Snapshot, context: Context, now: number): [Freshness, Snapshot] {
  let ticked = snapshot;
  const waiting = freshness.waiting.flatMap((item) => {
    const weight = weigh(ticked, item.hint, context);
    if (weight.read === false) ticked = weight.snapshot;
    if (weight.read === false) return [];

    // A check that turns out to be the last one is not left to wait for the end of a burst.
    return weight.read === "now" && item.hint.urgency === "soon" && item.misses === 0 ? { ...item, dueAt: now } : item;
  });

  return [{ ...freshness, waiting }, ticked];
}

/** Settles the hints up to `lastSeen`, which the read began after, and plans the read that may have to follow. */
export function afterRead(freshness: Freshness, snapshot: Snapshot, lastSeen: number, moment: Moment): Freshness {
  const { now } = moment;
  const waiting = freshness.waiting.flatMap((item) => {
    if (item.number > lastSeen) return item;

    const wait = item.dueAt === undefined ? undefined : nextDelay(LAG_DELAYS, item.misses);
    return wait && lags(snapshot, item.hint) ? { ...item, misses: item.misses + 1, dueAt: now + wait } : [];
  });

  const unknown = snapshot.state === "open" && snapshot.mergeable === "unknown";
  const commits = `${snapshot.headSha} ${snapshot.baseSha}`;
  const earlier = freshness.recheckAt !== undefined && freshness.unknownOf === commits ? freshness.unknowns : 0;
  const wait = unknown ? nextDelay(MERGEABILITY_DELAYS, earlier) : undefined;

  return {
    ...freshness,
    waiting,
    paceAt: Math.min(Math.max(freshness.paceAt, now), now + READS_IN_A_ROW * PACE) + PACE,
    unknowns: unknown ? earlier + 1 : 0,
    unknownOf: unknown ? commits : undefined,
    recheckAt: wait && now + wait,
  };
}
