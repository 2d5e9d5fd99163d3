import { Octokit } from "@octokit/core";
import { RequestError } from "@octokit/request-error";
import { type Config, githubUrl } from "../config.ts";
import { Problem } from "../problem.ts";
import type { PullRef } from "../rules/reference.ts";
import { iso, MINUTE, SECOND } from "../rules/time.ts";

const TIMEOUT = 12 * SECOND;
const API_VERSION = "2022-11-28";

export type GitHub = Octokit;

/** The GraphQL points that are left. */
export interface Budget {
  limit: number;
  remaining: number;
  resetAt: number;
}

/** Where a client gets its token, and whom it tells how GitHub received it. */
export interface Credentials {
  token(): Promise<string>;
  /** GitHub did not take the token. The request is tried once more, with whatever `token` gives next. */
  rejected?(token: string): Promise<void>;
  limited?(until: number): Promise<void>;
  /** For a token whose GraphQL points are ours to spend. Anyone else's running out is no reason to pause REST. */
  spent?(budget: Budget): Promise<void>;
}

type Headers = Record<string, string | number | undefined>;

function apiUrl(config: Config): string {
  const { host, origin } = githubUrl(config);

  return host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `${origin}/api/v3`;
}

export function withToken(config: Config, token: string): GitHub {
  return connect(config, { token: async () => token });
}

/** A client whose every failure is a `Problem`. Octokit's own errors carry the request, and must not travel further. */
export function connect(config: Config, credentials: Credentials): GitHub {
  const github = new Octokit({ baseUrl: apiUrl(config), userAgent: "pullwire/1" });

  github.hook.wrap("request", async (send, options) => {
    for (let attempt = 1; ; attempt++) {
      const token = await credentials.token();
      options.headers.authorization = `Bearer ${token}`;
      options.headers["x-github-api-version"] = API_VERSION;

      // A timer that outlived the request would keep the object awake.
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(), TIMEOUT);
      options.request = { ...options.request, signal: timeout.signal };

      let outOfPoints = false;

      try {
        const response = await send(options);
        outOfPoints = isOutOfPoints(response.data);
        if (outOfPoints) throw rateLimit(response.headers);

        const budget = budgetOf(response.headers);
        if (budget) await credentials.spent?.(budget);
        return response;
      } catch (error) {
        const problem = problemOf(error);
        if (problem.retryAt && (credentials.spent || !outOfPoints)) await credentials.limited?.(problem.retryAt);
        if (problem.kind !== "unauthorized" || !credentials.rejected || attempt > 1) throw problem;
        await credentials.rejected(token);
      } finally {
        clearTimeout(timer);
      }
    }
  });

  return github;
}

function isOutOfPoints(data: { errors?: { type?: string }[] } | undefined): boolean {
  return Array.isArray(data?.errors) && data.errors.some(({ type }) => type?.startsWith("RATE_LIMIT"));
}

function budgetOf(headers: Headers): Budget | undefined {
  if (headers["x-ratelimit-resource"] !== "graphql") return undefined;

  return {
    limit: Number(headers["x-ratelimit-limit"]),
    remaining: Number(headers["x-ratelimit-remaining"]),
    resetAt: Number(headers["x-ratelimit-reset"]) * SECOND,
  };
}

function rateLimit(headers: Headers): Problem {
  const retryAfter = Number(headers["retry-after"]) * SECOND;
  const resetAt = headers["x-ratelimit-remaining"] === "0" ? Number(headers["x-ratelimit-reset"]) * SECOND : 0;

  return rateLimitedUntil(retryAfter ? Date.now() + retryAfter : resetAt || Date.now() + MINUTE);
}

export function rateLimitedUntil(retryAt: number): Problem {
  return new Problem("rate-limited", `GitHub's rate limit is reached. Try again after ${iso(retryAt)}.`, { retryAt });
}

function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (!(error instanceof RequestError && error.response)) {
    return new Problem("outage", "GitHub did not answer. Try again in a moment.");
  }

  const { status, headers } = error.response;
  const said = error.message.replace(/ - https?:\S+$/, "").slice(0, 500);
  const details = { githubStatus: status };

  const limited = headers["retry-after"] || headers["x-ratelimit-remaining"] === "0" || /rate limit/i.test(said);
  if (status === 429 || (status === 403 && limited)) return rateLimit(headers);
  if (status >= 500) return new Problem("outage", `GitHub answered ${status}. Try again in a moment.`, details);
  if (status === 401) return new Problem("unauthorized", "GitHub no longer accepts the token. Sign in again.", details);
  if (status === 403) return new Problem("forbidden", `GitHub does not allow this: ${said}`, details);
  if (status === 404) return new Problem("not-found", `GitHub answered: ${said}`, details);

  return new Problem("refused", `GitHub refused: ${said}`, details);
}

/** The `owner` and `repo` parameters of a REST route. */
export function repoParams({ name }: { name: string }): { owner: string; repo: string } {
  const [owner = "", repo = ""] = name.split("/");

  return { owner, repo };
}

export function issueParams({ repo, number }: PullRef): { owner: string; repo: string; issue_number: number } {
  return { ...repoParams(repo), issue_number: number };
}

export function pullParams({ repo, number }: PullRef): { owner: string; repo: string; pull_number: number } {
  return { ...repoParams(repo), pull_number: number };
}

export const PAGE_SIZE = 100;

export type Paging = Record<"page" | "per_page", number>;

export interface Listing<T> {
  items: T[];
  headers: { link?: string };
}

/** Reads a REST list to its end, or to `maxPages`. */
export async function allPages<T>(
  read: (page: Paging) => Promise<T[]>,
  maxPages: number,
): Promise<{ items: T[]; truncated: boolean }> {
  const items: T[] = [];

  for (let page = 1; page <= maxPages; page++) {
    const found = await read({ page, per_page: PAGE_SIZE });
    items.push(...found);
    if (found.length < PAGE_SIZE) return { items, truncated: false };
  }

  return { items, truncated: true };
}
