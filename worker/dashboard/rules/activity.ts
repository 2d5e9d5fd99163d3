import { DAY, HOUR, iso, MINUTE } from "../../core/time.ts";
import { type ActivityRecord, type Figures, figuresOf, roundsOf } from "./figures.ts";

export const RANGE_NAMES = ["15m", "1h", "24h", "7d", "30d"] as const;
export type Range = (typeof RANGE_NAMES)[number];

const RANGES: Record<Range, { step: number; steps: number }> = {
  "15m": { step: MINUTE, steps: 15 },
  "1h": { step: 2 * MINUTE, steps: 30 },
  "24h": { step: HOUR, steps: 24 },
  "7d": { step: 6 * HOUR, steps: 28 },
  "30d": { step: DAY, steps: 30 },
};

export interface Moment {
  now: number;
  /** The viewer's minutes east of UTC, so that their days begin at midnight. */
  utcOffset: number;
}

export interface ActivityReport {
  range: Range;
  total: Figures;
  series: (Figures & { from: string })[];
  /** How many pull requests reached one round, two, three, and more. */
  rounds: number[];
  byAgent: (Figures & { name: string })[];
  byRepo: (Figures & { name: string })[];
}

export function startOf(range: Range, { now, utcOffset }: Moment): number {
  const { step, steps } = RANGES[range];
  const intoStep = (now + utcOffset * MINUTE) % step;

  return now - intoStep - (steps - 1) * step;
}

/** The shortest range that holds all of these, so that a new deployment's charts are not one thin bar. */
export function fittingRange(records: ActivityRecord[], moment: Moment): Range {
  return RANGE_NAMES.find((range) => records.every(({ at }) => at >= startOf(range, moment))) ?? "30d";
}

/** The gate's merge is seen again when GitHub reports it, and counts once. */
function withoutEchoes(records: ActivityRecord[]): ActivityRecord[] {
  const gated = new Set(records.filter(({ kind }) => kind === "merged-by-gate").map(({ pull }) => pull));

  return records.filter(({ kind, pull }) => kind !== "merged" || !gated.has(pull));
}

function breakDown(records: ActivityRecord[], nameOf: (record: ActivityRecord) => string): ActivityReport["byRepo"] {
  const groups = [...Map.groupBy(records, nameOf)].map(([name, group]) => ({ name, ...figuresOf(group) }));

  return groups.sort((left, right) => right.reviews - left.reviews || left.name.localeCompare(right.name));
}

export function reportOf(all: ActivityRecord[], range: Range, moment: Moment): ActivityReport {
  const { step, steps } = RANGES[range];
  const start = startOf(range, moment);
  const records = withoutEchoes(all).filter(({ at }) => at >= start);

  // Another object's clock can be a little ahead of ours.
  const buckets = Map.groupBy(records, ({ at }) => Math.min(steps - 1, Math.floor((at - start) / step)));
  const series = Array.from({ length: steps }, (_, position) => ({
    from: iso(start + position * step),
    ...figuresOf(buckets.get(position) ?? []),
  }));

  const rounds = roundsOf(records);
  const byAgents = records.filter(({ by }) => by?.includes("/"));

  return {
    range,
    total: figuresOf(records),
    series,
    rounds: [1, 2, 3, 4].map((wanted) => rounds.filter((reached) => Math.min(reached, 4) === wanted).length),
    byAgent: breakDown(byAgents, ({ by }) => by ?? ""),
    byRepo: breakDown(records, ({ repo }) => repo),
  };
}
