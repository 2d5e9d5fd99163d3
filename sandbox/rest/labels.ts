import { z } from "zod";
import { found, invalidField } from "../errors.ts";
import { labelJson } from "../json/issues.ts";
import { addLabels, announceLabel, createLabel, findLabel, labelsOn, removeLabel, setLabels } from "../model/labels.ts";
import type { Issue } from "../state/records.ts";
import { input, inRepo, list, onIssue, param, type Request, repoRoutes } from "./request.ts";

export const labels = repoRoutes();
export const labelNames = z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]));

const style = z
  .object({ color: z.string().regex(/^[0-9a-f]{6}$/i), description: z.string().max(100).nullable() })
  .partial();
const labelsBody = z.union([labelNames, z.object({ labels: labelNames.default([]) }).transform((body) => body.labels)]);

const currentLabels = (c: Request, issue: Issue): Response =>
  list(c, labelsOn(c.var.world, issue), (label) => labelJson(c.var.world, label));

labels.get("/labels", (c) => {
  const { world, repo } = inRepo(c, "issues|pull_requests:read");
  return list(c, world.db.labels.of(repo.id), (label) => labelJson(world, label));
});

labels.post("/labels", async (c) => {
  const { world, caller, repo } = inRepo(c, "issues|pull_requests:write");
  const given = await input(c, style.extend({ name: z.string().min(1) }));
  return c.json(labelJson(world, createLabel(world, caller.login, repo, given)), 201);
});

labels.get("/labels/:name{.+}", (c) => {
  const { world, repo } = inRepo(c, "issues|pull_requests:read");
  return c.json(labelJson(world, found(findLabel(world, repo, param(c, "name")))));
});

labels.patch("/labels/:name{.+}", async (c) => {
  const { world, caller, repo } = inRepo(c, "issues|pull_requests:write");
  const label = found(findLabel(world, repo, param(c, "name")));
  const { new_name: name, ...look } = await input(c, style.extend({ new_name: z.string().default(label.name) }));
  if ((findLabel(world, repo, name) ?? label) !== label) throw invalidField("Label", "name", "already_exists");

  world.db.labels.update(label, { ...look, name });
  announceLabel(world, caller.login, label, "edited");
  return c.json(labelJson(world, label));
});

labels.delete("/labels/:name{.+}", (c) => {
  const { world, caller, repo } = inRepo(c, "issues|pull_requests:write");
  const label = found(findLabel(world, repo, param(c, "name")));
  world.db.labels.remove(label);
  announceLabel(world, caller.login, label, "deleted");
  return c.body(null, 204);
});

labels.get("/issues/:number/labels", (c) => currentLabels(c, onIssue(c, "read").issue));

labels.on(["POST", "PUT"], "/issues/:number/labels", async (c) => {
  const { world, caller, issue } = onIssue(c, "write", "triage");
  (c.req.method === "POST" ? addLabels : setLabels)(world, caller.login, issue, await input(c, labelsBody));
  return currentLabels(c, issue);
});

labels.delete("/issues/:number/labels", (c) => {
  const { world, caller, issue } = onIssue(c, "write", "triage");
  setLabels(world, caller.login, issue, []);
  return c.body(null, 204);
});

labels.delete("/issues/:number/labels/:name{.+}", (c) => {
  const { world, caller, repo, issue } = onIssue(c, "write", "triage");
  const named = findLabel(world, repo, param(c, "name"));
  removeLabel(
    world,
    caller.login,
    issue,
    found(
      labelsOn(world, issue).find((label) => label === named),
      "Label does not exist",
    ),
  );
  return currentLabels(c, issue);
});
