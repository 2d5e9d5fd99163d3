import { Hono } from "hono";

/** The paths of client/web's router, other than `/`. Each is the same file, and holds no data. */
export const PAGE_PATHS = [
  "/activity",
  "/agents",
  "/status",
  "/pull/:owner/:name/:number",
  "/review/:id",
  "/confirm/:id",
];

export const pages = new Hono<{ Bindings: { ASSETS: Fetcher } }>().on("GET", PAGE_PATHS, (c) =>
  c.env.ASSETS.fetch(new URL("/", c.req.url)),
);
