import { Hono } from "hono";
import { type Authenticated, asAgent } from "../authenticate.ts";
import { board } from "./board.ts";

export const dashboard = new Hono<Authenticated>().get("/api/dashboard", asAgent, board);
