import { Problem } from "../core/problem.ts";
import { HOUR, iso, MINUTE, SECOND } from "../core/time.ts";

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

/** What a request counts toward. `content` is a write that makes a comment, a review, an issue or a pull request. */
export interface Cost {
  resource: Resource;
  kind: "read" | "write" | "content";
}

/** How many requests one identity may have under way. */
export const MOST_AT_ONCE = 100;

/** GitHub's other secondary limits, for each identity. */
export const SECONDARY_LIMITS = {
  rest: { most: 900, period: MINUTE },
  graphql: { most: 2000, period: MINUTE },
  content: { most: 80, period: MINUTE },
  hourlyContent: { most: 500, period: HOUR },
};

export type SecondaryLimit = keyof typeof SECONDARY_LIMITS;

const WRITE_POINTS = 5;
const CONTENT_ROUTE = /^\/repos\/[^/]+\/[^/]+\/(issues|pulls)(\/[^/]+\/(comments|reviews)(\/.+\/replies)?)?$/;

/** `url` is a path with its placeholders, or a whole URL. */
export function costOf({ method, url, query }: { method: string; url: string; query?: unknown }): Cost {
  if (/^https?:\/\/[^/]+(\/api)?\/graphql$/.test(url))
    return { resource: "graphql", kind: /^\s*mutation\b/.test(String(query)) ? "write" : "read" };

  const resource = url.startsWith("/search/") ? "search" : "core";
  if (method === "GET" || method === "HEAD") return { resource, kind: "read" };

  return { resource, kind: method === "POST" && CONTENT_ROUTE.test(url) ? "content" : "write" };
}

export function pointsOf({ resource, kind }: Cost): [limit: SecondaryLimit, points: number][] {
  const limit = resource === "graphql" ? "graphql" : "rest";
  if (kind !== "content") return [[limit, kind === "read" ? 1 : WRITE_POINTS]];

  return [
    [limit, WRITE_POINTS],
    ["content", 1],
    ["hourlyContent", 1],
  ];
}

/** The figure in an answer's headers. Enterprise Server may set no limits. */
export function budgetOf(resource: Resource, headers: Headers): Budget | undefined {
  if (headers["x-ratelimit-resource"] !== resource) return undefined;

  return {
    limit: Number(headers["x-ratelimit-limit"]),
    remaining: Number(headers["x-ratelimit-remaining"]),
    resetAt: Number(headers["x-ratelimit-reset"]) * SECOND,
  };
}

/** Whether a figure is worth a call and a stored row: it has fallen by a hundredth, run out or been reset. */
export function hasMoved(known: Budget | undefined, { limit, remaining, resetAt }: Budget): boolean {
  return known?.resetAt !== resetAt || known.remaining - remaining >= limit / 100 || remaining === 0;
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
