import { Hono } from "hono";
import type { Authenticated } from "../authenticate.ts";

export const human = new Hono<Authenticated>();
