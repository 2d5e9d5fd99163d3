import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { atLeast, type Need, roleOf } from "../model/access.ts";
import { alertJson, announceAlert } from "../model/alerts.ts";
import type { Alert } from "../state/records.ts";
import { cursorPage, idParam, input, inRepo, matching, type Request, repoRoutes } from "./request.ts";

export const alerts = repoRoutes();

function alertsOf(c: Request, need: Need): Alert[] {
  const { world, caller, repo } = inRepo(c, need, "read");
  if (!caller.installation && !atLeast(roleOf(world, caller.login, repo), "write")) {
    throw new Refusal(403, "You are not authorized to perform this operation.");
  }
  if (!repo.alertsEnabled) throw new Refusal(403, "Dependabot alerts are disabled for this repository.");
  return world.db.alerts.of(repo.id);
}

alerts.get("/dependabot/alerts", (c) => {
  const all = alertsOf(c, "vulnerability_alerts:read");
  if (c.req.query("page")) throw new Refusal(400, "Pagination using the `page` parameter is not supported.");

  const chosen = matching(c, c.req.query("direction") === "asc" ? all : all.reverse(), {
    state: ({ state }) => state,
    severity: ({ severity }) => severity,
    ecosystem: ({ ecosystem }) => ecosystem,
    package: (alert) => alert.package,
    manifest: ({ manifest }) => manifest,
  });
  return c.json(cursorPage(c, chosen, "after").map((alert) => alertJson(c.var.world, alert)));
});

alerts.patch("/dependabot/alerts/:number", async (c) => {
  const { world, caller } = c.var;
  const alert = found(alertsOf(c, "vulnerability_alerts:write")[idParam(c, "number") - 1]);
  const { state } = await input(c, z.object({ state: z.enum(["open", "dismissed"]) }));
  world.db.alerts.update(alert, { state, updatedAt: world.stamp() });
  announceAlert(world, caller.login, alert, state === "open" ? "reopened" : "dismissed");
  return c.json(alertJson(world, alert));
});

alerts.on(["PUT", "DELETE"], "/vulnerability-alerts", (c) => {
  const { world, repo } = inRepo(c, "administration:write", "admin");
  world.db.repos.update(repo, { alertsEnabled: c.req.method === "PUT" });
  return c.body(null, 204);
});
