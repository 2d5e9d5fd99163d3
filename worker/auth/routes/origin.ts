import type { Context } from "hono";
import { createMiddleware } from "hono/factory";
import { Problem } from "../../core/problem.ts";

export function originOf(c: Context): string {
  return new URL(c.req.url).origin;
}

/** Refuses a request from another site's page, whatever credentials it carries. */
export const refuseOtherSites = createMiddleware(async (c, next) => {
  const origin = c.req.header("Origin");
  if (origin && origin !== originOf(c))
    throw new Problem("forbidden", "Requests from another site's pages are refused.");

  await next();
});

/** A browser sends its cookie whoever asks, so whatever changes state or opens a socket must come from our own page. */
export function requireOwnPage(c: Context): void {
  const onlyReads = ["GET", "HEAD"].includes(c.req.method) && !c.req.header("Upgrade");
  if (onlyReads || c.req.header("Origin") === originOf(c)) return;

  throw new Problem("forbidden", "This request did not come from one of Pullwire's own pages. Reload, and try again.");
}

/** Where to go after signing in. Anything that would leave this site gives the dashboard. */
export function destination(c: Context, next: string | undefined): string {
  const url = URL.parse(next ?? "/", originOf(c));

  return url?.origin === originOf(c) && url.protocol !== "blob:" ? url.href : `${originOf(c)}/`;
}
