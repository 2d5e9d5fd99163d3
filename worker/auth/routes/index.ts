import { Hono } from "hono";
import { freezes } from "../../merge/routes/freezes.ts";
import { unfreezePage } from "../../merge/routes/unfreeze-page.ts";
import type { Authenticated } from "./authenticate.ts";
import { browser } from "./browser.ts";
import { hostConsent } from "./hosts.ts";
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
