import type { Policy } from "./policy.ts";
import { MINUTE } from "./time.ts";

/** How long a review may go unclaimed, and the author's work undone, before the pull request is stalled. */
export function stallWaits({ stallMinutes }: Pick<Policy, "stallMinutes">): { claim: number; fix: number } {
  return { claim: Math.ceil((stallMinutes ?? 10) * MINUTE), fix: Math.ceil((stallMinutes ?? 15) * MINUTE) };
}
