import type { Caller } from "./model/access.ts";
import { hourMs } from "./model/tokens.ts";

export type Budget = { limit: number; used: number; resetAt: number };
export type Resource = "core" | "graphql";

const hourlyLimit = 5000;

/** Each installation and each person has an hourly budget, whichever of their tokens spends it. */
export class Budgets {
  readonly #budgets = new Map<string, Budget>();

  of(caller: Caller, resource: Resource, now: number): Budget {
    const key = `${resource}:${caller.installation?.id ?? caller.login}`;
    const current = this.#budgets.get(key);
    if (current && current.resetAt > now) return current;

    const fresh = { limit: hourlyLimit, used: 0, resetAt: now + hourMs };
    this.#budgets.set(key, fresh);
    return fresh;
  }
}

export function budgetJson({ limit, used, resetAt }: Budget): Record<string, number> {
  return { limit, used, remaining: Math.max(0, limit - used), reset: Math.ceil(resetAt / 1000) };
}
