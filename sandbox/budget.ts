import { hourMs } from "./model/tokens.ts";

export type Budget = { limit: number; used: number; resetAt: number };
export type Resource = keyof typeof allowances;

export type Spender = { login: string; installation?: { id: number } };

export const spenderKey = ({ login, installation }: Spender): string => String(installation?.id ?? login);

const allowances = {
  core: { limit: 5000, periodMs: hourMs },
  graphql: { limit: 5000, periodMs: hourMs },
  search: { limit: 30, periodMs: 60_000 },
};

export function resourceOf(path: string): Resource {
  if (path === "/graphql") return "graphql";
  return path.startsWith("/search/") ? "search" : "core";
}

/** Each installation and each person has a budget for each resource, whichever of their tokens spends it. */
export class Budgets {
  readonly #budgets = new Map<string, Budget>();

  of(spender: Spender, resource: Resource, now: number): Budget {
    const key = `${resource}:${spenderKey(spender)}`;
    const current = this.#budgets.get(key);
    if (current && current.resetAt > now) return current;

    const { limit, periodMs } = allowances[resource];
    const fresh = { limit, used: 0, resetAt: now + periodMs };
    this.#budgets.set(key, fresh);
    return fresh;
  }
}

export function budgetJson({ limit, used, resetAt }: Budget): Record<string, number> {
  return { limit, used, remaining: Math.max(0, limit - used), reset: Math.ceil(resetAt / 1000) };
}
