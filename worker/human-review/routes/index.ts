import { Hono } from "hono";
import type { Authenticated } from "../../auth/routes/authenticate.ts";
import { confirmations } from "./confirmations.ts";
import { launches } from "./launches.ts";

export const human = new Hono<Authenticated>()
  .route("/api/launches", launches)
  .route("/api/confirmations", confirmations);
