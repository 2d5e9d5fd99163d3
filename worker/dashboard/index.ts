import { Hono } from "hono";
import { type Authenticated, type Feature, PAGE_PATHS } from "../api/feature.ts";
import { asPerson, asViewer } from "../auth/index.ts";
import { activity, merges } from "./routes/activity.ts";
import { board, live, pull, releaseClaim } from "./routes/board.ts";
import { agents, health, viewer } from "./routes/team.ts";

export const pages = new Hono<{ Bindings: { ASSETS: Fetcher } }>().on("GET", PAGE_PATHS, (c) =>
  c.env.ASSETS.fetch(new URL("/", c.req.url)),
);

const PULL = "/api/dashboard/pulls/:owner/:name/:number";

const routes = new Hono<Authenticated>()
  .get("/api/dashboard", asViewer, board)
  .get("/api/dashboard/live", asViewer, live)
  .get("/api/dashboard/viewer", asViewer, viewer)
  .get("/api/dashboard/activity", asViewer, activity)
  .get("/api/dashboard/merges", asViewer, merges)
  .get("/api/dashboard/agents", asViewer, agents)
  .get("/api/dashboard/health", asViewer, health)
  .get(PULL, asViewer, pull)
  .delete(`${PULL}/claims/:login/:agent`, asPerson, releaseClaim)
  .route("/", pages);

export const dashboard: Feature = { routes: [routes] };
