import type { Context } from "./context.ts";
import { type Hint, lags, type Urgency, warns, weigh } from "./hint.ts";
import type { Snapshot } from "./snapshot.ts";
import { earliest, nextDelay, SECOND } from "./time.ts";

/** How long a burst of ordinary hints is given to end. */
const BURST = 200;
/** Ordinary hints get this many reads in a row, and after that one for each `PACE`. */
const READS_IN_A_ROW = 20;
const PACE = 5 * SECOND;
export const LAG_DELAYS = { first: 500, total: 8.5 * SECOND };
/** After these, the sweep goes on asking. */
export const MERGEABILITY_DELAYS = { first: 100, growth: 2.6, total: 15.5 * SECOND };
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
  /** Set while the repository is to ask about this pull request's mergeability, together with that of others. */
  baseCheck?: {
    at: number;
    misses: number;
    /** The tip that a push has moved the base from. An answer that shows it lags behind. */
    formerSha?: string;
  };
  /** When the repository last asked, if that was after the last read. */
  baseCheckedAt?: number;
}

export const fresh: Freshness = { waiting: [], lastHint: 0, paceAt: 0, unknowns: 0 };

export interface Moment {
  now: number;
  watched: boolean;
}

export function isAboutBase({ hint }: Waiting): boolean {
  return hint.sign?.kind === "base";
}

export function isAboutContext({ hint }: Waiting): boolean {
  return hint.sign?.kind === "context";
}

export function isStale({ waiting }: Freshness): boolean {
  return waiting.some(({ misses }) => misses === 0);
}

/** When to look again for something that was announced, is not shown yet, and could stop a merge. */
export function warningDueAt({ waiting }: Freshness): number | undefined {
  return earliest(waiting.filter(({ hint, misses }) => misses > 0 && warns(hint)).map(({ dueAt }) => dueAt));
}

/** Where nobody watches, unknown mergeability is left to the repository's check. */
export function readDueAt({ waiting, recheckAt }: Freshness, watched = true): number | undefined {
  const times = waiting.map(({ dueAt }) => dueAt);
  if (!watched) return earliest(times);

  // Such a hint has no time if it came before the pull request was watched.
  return waiting.some(({ hint, dueAt }) => hint.urgency === "if-attended" && dueAt === undefined)
    ? 0
    : earliest([recheckAt, ...times]);
}

function dueAt(urgency: Urgency, { paceAt }: Freshness, { now, watched }: Moment): number | undefined {
  if (urgency === "on-demand") return undefined;
  if (urgency !== "soon" && watched) return now;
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

  // The context may be being read just now, so an earlier hint about it does not cover a later one.
  if (hint.sign?.kind !== "context" && freshness.waiting.some(covers)) return freshness;

  const number = freshness.lastHint + 1;
  if (freshness.waiting.length < MAX_WAITING) {
    return { ...freshness, lastHint: number, waiting: [...freshness.waiting, { hint, number, dueAt: due, misses: 0 }] };
  }

  const keepsWatched = hint.keepsWatched || freshness.waiting.some((other) => other.hint.keepsWatched);
  const all = {
    hint: { urgency: hint.urgency, keepsWatched },
    number,
    dueAt: earliest([due, readDueAt(freshness, moment.watched)]),
    misses: 0,
  };
  return { ...freshness, lastHint: number, waiting: [all] };
}

/** Plans the check that follows a hint about the base. `knownSha` is the tip that the snapshot shows. */
export function withBaseCheck(
  freshness: Freshness,
  { sign }: Hint,
  knownSha: string | undefined,
  now: number,
): Freshness {
  if (sign?.kind !== "base") return freshness;

  const formerSha = sign.sha !== undefined && sign.sha !== knownSha ? knownSha : undefined;
  return { ...freshness, baseCheck: { at: Math.min(now, freshness.baseCheck?.at ?? now), misses: 0, formerSha } };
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

  const showsBase = freshness.waiting.some(isAboutBase) && !waiting.some(isAboutBase);
  return [{ ...freshness, waiting, baseCheck: showsBase ? undefined : freshness.baseCheck }, ticked];
}

/** Ends the hints up to `lastSeen`, which the read began after, and plans the read that may have to follow. */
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

  const { formerSha } = freshness.baseCheck ?? {};
  const needsCheck = (formerSha !== undefined && snapshot.baseSha === formerSha) || (unknown && !moment.watched);
  const laterCheck = needsCheck ? { at: now + LAG_DELAYS.first, misses: 0, formerSha } : undefined;

  return {
    ...freshness,
    waiting,
    paceAt: Math.min(Math.max(freshness.paceAt, now), now + READS_IN_A_ROW * PACE) + PACE,
    unknowns: unknown ? earlier + 1 : 0,
    unknownOf: unknown ? commits : undefined,
    recheckAt: wait && now + wait,
    baseCheck: waiting.some(isAboutBase) ? freshness.baseCheck : laterCheck,
    baseCheckedAt: undefined,
  };
}
