import { iso } from "../../core/time.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

export interface Quota {
  unit: string;
  limit: number;
  remaining: number;
  resetAt: number;
}

const LOW = 0.2;

/** Enterprise Server can run without limits, and then there are no quotas. */
export function judgeBudget(quotas: Quota[]): Finding {
  const left = quotas.map(({ remaining, limit, unit }) => `${remaining} of ${limit} ${unit}`).join(" and ");
  const detail = left ? `${left} are left` : "GitHub sets no limit";

  const spent = quotas.find(({ remaining }) => remaining === 0);
  const low = spent ?? quotas.find(({ remaining, limit }) => remaining < limit * LOW);
  if (!low) return ok("API budget", detail);

  const fix = `It is renewed at ${iso(low.resetAt)}. If this recurs, look for a looping agent, or for another user of the token.`;
  return (spent ? fail : warn)("API budget", detail, fix);
}
