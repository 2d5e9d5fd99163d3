import { z } from "zod";
import { found, Refusal } from "../errors.ts";
import { protectionJson, protectionRuleJson, rulesetJson } from "../json/rules.ts";
import type { Need } from "../model/access.ts";
import { protectionFor, readRuleset, rulesetsFor } from "../model/branch-rules.ts";
import { protectionInput, rulesetInput } from "../model/rule-inputs.ts";
import type { BranchProtection, Repo, Role, Ruleset } from "../state/records.ts";
import { fullName, type World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { idParam, input, inRepo, list, ownedBy, param, type Request, repoRoutes } from "./request.ts";

export const rules = repoRoutes();

function onPaidPlan(c: Request, need: Need, role: Role = "admin"): { world: World; repo: Repo } {
  const { world, repo } = inRepo(c, need, role);
  if (repo.private && world.account(repo.owner).freePlan) {
    throw new Refusal(403, "Upgrade to GitHub Pro or make this repository public to enable this feature.");
  }
  return { world, repo };
}

function announceRuleset(c: Request, ruleset: Ruleset, action: string): object {
  const { world, caller } = c.var;
  const json = rulesetJson(world, ruleset);
  emit(world, `repository_ruleset.${action}`, { repo: world.repoOf(ruleset), sender: caller.login }, () => ({
    repository_ruleset: json,
  }));
  return json;
}

function announceProtection(c: Request, protection: BranchProtection, action: string): void {
  const { world, caller } = c.var;
  const origin = { repo: world.repoOf(protection), sender: caller.login };
  emit(world, `branch_protection_rule.${action}`, origin, () => ({ rule: protectionRuleJson(world, protection) }));
}

function protectionOf(c: Request, need: Need): BranchProtection {
  const { world, repo } = onPaidPlan(c, need);
  found(world.git(repo.id).tip(param(c, "branch")), "Branch not found");
  return found(protectionFor(world, repo, param(c, "branch")), "Branch not protected");
}

rules.get("/rules/branches/:branch{.+}", (c) => {
  const { world, repo } = onPaidPlan(c, "metadata:read", "read");
  const source = { ruleset_source_type: "Repository", ruleset_source: fullName(repo) };
  const active = rulesetsFor(world, repo, param(c, "branch")).flatMap(({ id, input }) =>
    input.rules.map((rule) => ({ ...rule, ...source, ruleset_id: id })),
  );
  return list(c, active, (rule) => rule);
});

rules.get("/rulesets", (c) => {
  const { world, repo } = onPaidPlan(c, "metadata:read", "read");
  return list(c, world.db.rulesets.of(repo.id), (ruleset) => rulesetJson(world, ruleset));
});

rules.get("/rulesets/:id", (c) => {
  const { world, repo } = onPaidPlan(c, "metadata:read", "read");
  return c.json(rulesetJson(world, ownedBy(repo, world.db.rulesets.get(idParam(c)))));
});

rules.post("/rulesets", async (c) => {
  const { world, repo } = onPaidPlan(c, "administration:write");
  const given = await input(c, rulesetInput);
  readRuleset(world, repo, given);
  return c.json(
    announceRuleset(c, world.db.rulesets.add({ ...world.dated(), repoId: repo.id, input: given }), "created"),
    201,
  );
});

rules.put("/rulesets/:id", async (c) => {
  const { world, repo } = onPaidPlan(c, "administration:write");
  const ruleset = ownedBy(repo, world.db.rulesets.get(idParam(c)));
  const given = rulesetInput.parse({ ...ruleset.input, ...(await input(c, z.looseObject({}))) });
  readRuleset(world, repo, given);
  return c.json(
    announceRuleset(c, world.db.rulesets.update(ruleset, { input: given, updatedAt: world.stamp() }), "edited"),
  );
});

rules.delete("/rulesets/:id", (c) => {
  const { world, repo } = onPaidPlan(c, "administration:write");
  const ruleset = ownedBy(repo, world.db.rulesets.get(idParam(c)));
  world.db.rulesets.remove(ruleset);
  announceRuleset(c, ruleset, "deleted");
  return c.body(null, 204);
});

rules.get("/branches/:branch{.+}/protection", (c) =>
  c.json(protectionJson(c.var.world, protectionOf(c, "administration:read"))),
);

rules.put("/branches/:branch{.+}/protection", async (c) => {
  const { world, repo } = onPaidPlan(c, "administration:write");
  const branch = param(c, "branch");
  const given = await input(c, protectionInput);
  found(world.git(repo.id).tip(branch), "Branch not found");

  const old = protectionFor(world, repo, branch);
  const { protections } = world.db;
  const protection =
    old?.branch === branch
      ? protections.update(old, { input: given })
      : protections.add({ repoId: repo.id, branch, input: given });
  announceProtection(c, protection, old?.branch === branch ? "edited" : "created");
  return c.json(protectionJson(world, protection));
});

rules.delete("/branches/:branch{.+}/protection", (c) => {
  const protection = protectionOf(c, "administration:write");
  c.var.world.db.protections.remove(protection);
  announceProtection(c, protection, "deleted");
  return c.body(null, 204);
});
