import { z } from "zod";
import { type Freshness, isAboutBase, LAG_DELAYS, MERGEABILITY_DELAYS } from "./freshness.ts";
import { checkSchema, MERGE_STATES, REVIEW_DECISIONS, type Snapshot } from "./snapshot.ts";
import { nextDelay } from "./time.ts";

/** The part of a snapshot that a change of its base can change, as a query about many pull requests gives it. */
export const baseReadingSchema = z.object({
  headSha: z.string(),
  baseRef: z.string(),
  baseSha: z.string(),
  defaultSha: z.string().optional(),
  mergeable: z.enum(["mergeable", "conflicting", "unknown"]),
  mergeState: z.enum(MERGE_STATES),
  reviewDecision: z.enum(REVIEW_DECISIONS).optional(),
  hasQueue: z.boolean(),
  failingOnBase: z.array(z.string()),
  failedOnBase: z.array(checkSchema).optional(),
  passingOnBase: z.array(z.string()).optional(),
});
export type BaseReading = z.infer<typeof baseReadingSchema>;

/** Takes in a reading of the snapshot's own head and base, and plans the check that may have to follow. */
export function afterBaseCheck(
  freshness: Freshness,
  snapshot: Snapshot,
  reading: BaseReading,
  { askedAt, now }: { askedAt: number; now: number },
): [Freshness, Snapshot] {
  const { misses = 0, formerSha } = freshness.baseCheck ?? {};
  const again = (delay: number): Freshness["baseCheck"] => ({ at: now + delay, misses: misses + 1, formerSha });

  // The snapshot stays stale, so a caller who asks meanwhile gets a read. After these tries, the sweep goes on asking.
  const unknownDelay = reading.mergeable === "unknown" ? nextDelay(MERGEABILITY_DELAYS, misses) : undefined;
  if (unknownDelay) return [{ ...freshness, baseCheck: again(unknownDelay) }, snapshot];

  const lagDelay = reading.baseSha === formerSha ? nextDelay(LAG_DELAYS, misses) : undefined;
  const checked: Freshness = {
    ...freshness,
    waiting: freshness.waiting.filter((item) => !isAboutBase(item)),
    recheckAt: undefined,
    baseCheck: lagDelay ? again(lagDelay) : undefined,
    baseCheckedAt: askedAt,
  };

  // A field that GitHub left empty is absent from the reading.
  const cleared = { ...snapshot, reviewDecision: undefined, defaultSha: undefined };
  const lastMergeable = reading.mergeable === "unknown" ? snapshot.lastMergeable : reading.mergeable;
  return [checked, { ...cleared, ...reading, lastMergeable, baseChecked: true }];
}
