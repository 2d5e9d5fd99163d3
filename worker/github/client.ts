import { Octokit } from "@octokit/core";
import { RequestError } from "@octokit/request-error";
import { type Config, githubUrl } from "../core/config.ts";
import { Problem } from "../core/problem.ts";
import type { PullRef } from "../core/reference.ts";
import { SECOND } from "../core/time.ts";
import { forbidden } from "./auth/barriers.ts";
import {
  type Budget,
  budgetOf,
  type Pause,
  pauseOf,
  type Resource,
  rateLimitedUntil,
  resourceOf,
} from "./rate-limits.ts";

const TIMEOUT = 12 * SECOND;
const API_VERSION = "2022-11-28";

export type GitHub = Octokit;

/** Where a client gets its token, and whom it tells how GitHub received it. */
export interface Credentials {
  /** Refuses while the budget that the request would spend is paused. */
  token(resource: Resource): Promise<string>;
  /** GitHub did not take the token. The request is tried once more, with whatever `token` gives next. */
  rejected?(token: string): Promise<void>;
  budget?(): BudgetKeeper;
}

interface BudgetKeeper {
  note(resource: Resource, budget: Budget): unknown;
  pause(pause: Pause): unknown;
}

type Answer = Parameters<typeof pauseOf>[1];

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
    const resource = resourceOf(options.url);

    for (let attempt = 1; ; attempt++) {
      const token = await credentials.token(resource);
      options.headers.authorization = `Bearer ${token}`;
      options.headers["x-github-api-version"] = API_VERSION;

      // A timer that outlived the request would keep the object awake.
      const timeout = new AbortController();
      const timer = setTimeout(() => timeout.abort(), TIMEOUT);
      options.request = { ...options.request, signal: timeout.signal };

      try {
        const response = await Promise.resolve(send(options)).catch(async (error: unknown) => {
          if (error instanceof RequestError && error.response)
            await obeyLimits(credentials, resource, error.response, error.message);
          throw error;
        });

        await obeyLimits(credentials, resource, response);
        return response;
      } catch (error) {
        const problem = problemOf(error);
        if (problem.kind !== "unauthorized" || !credentials.rejected || attempt > 1) throw problem;
        await credentials.rejected(token);
      } finally {
        clearTimeout(timer);
      }
    }
  });

  return github;
}

/** Passes on what an answer says of the budget, and throws if it is a rate limit. */
async function obeyLimits(credentials: Credentials, resource: Resource, answer: Answer, said?: string): Promise<void> {
  const budget = budgetOf(resource, answer.headers);
  if (budget) await credentials.budget?.().note(resource, budget);

  const pause = pauseOf(resource, answer, said);
  if (!pause) return;

  await credentials.budget?.().pause(pause);
  throw rateLimitedUntil(pause.until);
}

function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (!(error instanceof RequestError && error.response)) {
    return new Problem("outage", "GitHub did not answer. Try again in a moment.");
  }

  const { status } = error.response;
  const said = error.message.replace(/ - https?:\S+$/, "").slice(0, 500);
  const details = { githubStatus: status };

  if (status >= 500) return new Problem("outage", `GitHub answered ${status}. Try again in a moment.`, details);
  if (status === 401) return new Problem("unauthorized", "GitHub no longer accepts the token. Sign in again.", details);
  if (status === 403) return forbidden(said, details);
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
