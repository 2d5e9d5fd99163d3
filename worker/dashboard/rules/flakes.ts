import { iso } from "../../core/time.ts";

const SHOWN = 10;

/** How often one check, or one test in it, failed and then passed on the same commit. */
export type FlakeCount = {
  repo: string;
  check: string;
  /** `null` for the check as a whole. */
  test: string | null;
  flakes: number;
  /** The time from each failure to its pass, added up. */
  lostMs: number;
  lastAt: number;
};

export interface RankedFlake extends Omit<FlakeCount, "test" | "lastAt"> {
  test?: string;
  lastAt: string;
}

/** Each list has the dearest first. */
export interface FlakeRanking {
  checks: RankedFlake[];
  tests: RankedFlake[];
}

export function rankFlakes(counts: FlakeCount[]): FlakeRanking {
  const ranked = counts
    .toSorted((left, right) => right.lostMs - left.lostMs || right.flakes - left.flakes)
    .map(({ test, lastAt, ...count }) => ({ ...count, test: test ?? undefined, lastAt: iso(lastAt) }));

  return {
    checks: ranked.filter(({ test }) => test === undefined).slice(0, SHOWN),
    tests: ranked.filter(({ test }) => test !== undefined).slice(0, SHOWN),
  };
}
