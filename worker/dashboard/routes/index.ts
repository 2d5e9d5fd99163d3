import { Hono } from "hono";
import { type Authenticated, asPerson, asViewer } from "../../auth/routes/authenticate.ts";
import { activity, merges } from "./activity.ts";
import { agents } from "./agents.ts";
import { board } from "./board.ts";
import { live } from "./live.ts";
import { pages } from "./pages.ts";
import { pull, releaseClaim } from "./pull.ts";
import { health, viewer } from "./team.ts";

const PULL = "/api/dashboard/pulls/:owner/:name/:number";

export const dashboard = new Hono<Authenticated>()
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
