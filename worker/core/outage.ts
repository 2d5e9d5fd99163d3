import { z } from "zod";
import { MINUTE, SECOND } from "./time.ts";

/** A shorter failure wakes nobody. */
const NOTICE_DELAY = 90 * SECOND;
/** How long it can take until everything that an agent waits for has run into one outage. */
const SAME_OUTAGE_FOR = 10 * MINUTE;

/** A run of failures to get an answer from GitHub. */
export const outageSchema = z.object({
  since: z.number(),
  /** Set where GitHub's rate limit is the cause. */
  retryAt: z.number().optional(),
});
export type Outage = z.infer<typeof outageSchema>;

export const NEXT_IN_OUTAGE = "GitHub cannot be read, so this may be out of date. Do not act on it: wait for a report.";

/** When those who wait are told. A rate limit says at once how long it will last. */
export function noticeAt({ since, retryAt = 0 }: Outage): number {
  return retryAt > since + NOTICE_DELAY ? since : since + NOTICE_DELAY;
}

export function isSameOutage({ since }: Outage, toldAt: number | undefined): boolean {
  return toldAt !== undefined && since <= toldAt + SAME_OUTAGE_FOR;
}
