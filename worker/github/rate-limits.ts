import { Problem } from "../core/problem.ts";
import { iso, MINUTE, SECOND } from "../core/time.ts";

/** What GitHub counts apart, under its own names. `core` is all of REST but search. */
export const RESOURCES = ["core", "graphql", "search"] as const;

export type Resource = (typeof RESOURCES)[number];

/** The requests, or GraphQL points, that are left. */
export interface Budget {
  limit: number;
  remaining: number;
  resetAt: number;
}

export interface Pause {
  /** The budget that is spent. A secondary limit names none, and holds for all of them. */
  resource?: Resource;
  until: number;
}

type Headers = Record<string, string | number | undefined>;

/** REST's figure moves by one with each request, so only one in so many is passed on. */
const REST_SAMPLE = 50;

/** `route` is a path with its placeholders, or a whole URL. */
export function resourceOf(route: string): Resource {
  if (/^https?:\/\/[^/]+(\/api)?\/graphql$/.test(route)) return "graphql";

  return route.startsWith("/search/") ? "search" : "core";
}

/** The figure in an answer's headers, if it is one worth passing on. Enterprise Server may set no limits. */
export function budgetOf(resource: Resource, headers: Headers): Budget | undefined {
  if (headers["x-ratelimit-resource"] !== resource) return undefined;

  const limit = Number(headers["x-ratelimit-limit"]);
  const remaining = Number(headers["x-ratelimit-remaining"]);
  const sampled = resource !== "core" || remaining === 0 || (limit - remaining) % REST_SAMPLE === 1;
  return sampled ? { limit, remaining, resetAt: Number(headers["x-ratelimit-reset"]) * SECOND } : undefined;
}

/** The wait that an answer asks for, if it is a rate limit. `said` is the message of a refusal. */
export function pauseOf(
  resource: Resource,
  { status, headers, data }: { status: number; headers: Headers; data: unknown },
  said = "",
): Pause | undefined {
  const retryAfter = Number(headers["retry-after"]) * SECOND;
  const isSpent = headers["x-ratelimit-remaining"] === "0";
  const isLimit = retryAfter > 0 || isSpent || /rate limit/i.test(said);
  if (status !== 429 && !(status === 403 && isLimit) && !isOutOfPoints(data)) return undefined;

  const resetAt = isSpent ? Number(headers["x-ratelimit-reset"]) * SECOND : 0;
  const until = retryAfter ? Date.now() + retryAfter : resetAt || Date.now() + MINUTE;
  const isPrimary = isSpent ? !(retryAfter && /secondary/i.test(said)) : status === 200 && !retryAfter;

  // Where GitHub's clock is behind ours, a reset that seems to be past must not be tried again at once.
  return { resource: isPrimary ? resource : undefined, until: Math.max(until, Date.now() + SECOND) };
}

function isOutOfPoints(data: unknown): boolean {
  const errors = data instanceof Object && "errors" in data ? data.errors : undefined;

  return Array.isArray(errors) && errors.some((error) => String(error?.type).startsWith("RATE_LIMIT"));
}

export function rateLimitedUntil(retryAt: number): Problem {
  return new Problem("rate-limited", `GitHub's rate limit is reached. Try again after ${iso(retryAt)}.`, { retryAt });
}
