import { Hono } from "hono";
import type { Authenticated } from "../authenticate.ts";
import { freezes } from "./freezes.ts";
import { sessions } from "./sign-in.ts";
import { tokens } from "./tokens.ts";

export const signIn = new Hono<Authenticated>().route("/", sessions).route("/", tokens).route("/", freezes);
