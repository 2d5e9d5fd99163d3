import type { Hono } from "hono";
import type { Caller } from "../core/agent.ts";
import type { Env } from "../durable/env.ts";
import type { Tool } from "./tool.ts";

export interface Authenticated {
  Bindings: Env;
  Variables: { caller: Caller };
}

/** What a feature offers to callers. Its `index.ts` exports one, and `features.ts` lists it. */
export interface Feature {
  tools?: Tool[];
  routes?: Hono<Authenticated>[];
}

/** The paths of client/web's router, other than `/`. Each is the same file, and holds no data. */
export const PAGE_PATHS = [
  "/inbox",
  "/notifications",
  "/queue",
  "/jobs",
  "/upgrades",
  "/activity",
  "/agents",
  "/status",
  "/pull/:owner/:name/:number",
  "/review/:id",
  "/confirm/:id",
];
