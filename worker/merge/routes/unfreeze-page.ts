import { Hono } from "hono";
import { html } from "hono/html";
import type { Authenticated } from "../../api/feature.ts";
import { callOf, errorPage, heading, messagePage, orSignIn, page } from "../../auth/index.ts";
import { sameName } from "../../core/text.ts";
import { freezesSeenBy, unfreeze } from "./freezes.ts";

/** Where `pullwire unfreeze` sends its person. */
export const unfreezePage = new Hono<Authenticated>()
  .get("/unfreeze", orSignIn, async (c) => {
    const freeze = (await freezesSeenBy(callOf(c, "read"))).find(({ target }) =>
      sameName(target, c.req.query("target") ?? ""),
    );
    if (!freeze) return messagePage("Nothing to unfreeze", "There is no such freeze among your repositories.", 404);

    const title = `Unfreeze ${freeze.target}?`;
    return page(
      title,
      html`${heading(title, "Agents will be able to merge there again.")}
        <form class="card" method="post">
          <p><span class="caption">Frozen by ${freeze.by}</span>${freeze.reason}</p>
          <div class="actions"><button class="button primary">Unfreeze</button><a class="button" href="/">Cancel</a></div>
        </form>`,
    );
  })

  .post("/unfreeze", orSignIn, async (c) => {
    const { remaining } = await unfreeze(callOf(c, "write"), c.req.query("target") ?? "");

    return messagePage(
      "Unfrozen",
      remaining ? `All of ${remaining.target} is still frozen.` : "Agents can merge there again.",
    );
  })

  .onError(errorPage);
