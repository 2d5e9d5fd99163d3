import { Hono } from "hono";
import type { Authenticated } from "../authenticate.ts";

export const dashboard = new Hono<Authenticated>();
