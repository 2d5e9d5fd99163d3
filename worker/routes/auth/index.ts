import { Hono } from "hono";
import type { Authenticated } from "../authenticate.ts";

export const signIn = new Hono<Authenticated>();
