import { z } from "zod";
import { iso, MINUTE, SECOND } from "./time.ts";

/** A shorter failure wakes nobody. */
const BLIP = 90 * SECOND;
/** How long it can take until everything that an agent waits for has run into one outage. */
const SPREAD = 10 * MINUTE;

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
  return retryAt > since + BLIP ? since : since + BLIP;
}

export function isSameOutage({ since }: Outage, toldAt: number | undefined): boolean {
  return toldAt !== undefined && since <= toldAt + SPREAD;
}

export function outageText({ retryAt }: Outage): string {
  const cause = retryAt ? `GitHub's rate limit is reached until ${iso(retryAt)}` : "GitHub cannot be read";

  return (
    `${cause}, so reports and other events are delayed. Your monitors and watches go on, and you will get ` +
    "what you missed. Restart nothing: keep waiting, and tell your user if it is urgent."
  );
}
