import { Hono } from "hono";
import type { Authenticated } from "../authenticate.ts";
import { browser } from "./browser.ts";
import { freezes } from "./freezes.ts";
import { hostConsent } from "./hosts.ts";
import { unfreezePage } from "./pages/unfreeze.ts";
import { sessions } from "./sign-in.ts";
import { terminal } from "./terminal.ts";
import { tokens } from "./tokens.ts";

export const signIn = new Hono<Authenticated>()
  .route("/", browser)
  .route("/", sessions)
  .route("/", hostConsent)
  .route("/", terminal)
  .route("/", tokens)
  .route("/", freezes)
  .route("/", unfreezePage);
