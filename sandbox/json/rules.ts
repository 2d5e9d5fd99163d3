import { classicChecks } from "../model/branch-rules.ts";
import type { BranchProtection, Ruleset } from "../state/records.ts";
import { fullName, type World } from "../state/world.ts";
import { teamJson, userJson } from "./accounts.ts";
import { nodeId } from "./ids.ts";
import { apiUrl } from "./repos.ts";

export function rulesetJson(world: World, ruleset: Ruleset): object {
  const { id, input, createdAt, updatedAt } = ruleset;
  const source = { source_type: "Repository", source: fullName(world.repoOf(ruleset)) };
  return { id, node_id: nodeId("Ruleset", id), ...input, ...source, created_at: createdAt, updated_at: updatedAt };
}

export function protectionJson(world: World, protection: BranchProtection): object {
  const { input } = protection;
  const repo = world.repoOf(protection);
  const url = `${apiUrl(world, repo)}/branches/${encodeURI(protection.branch)}/protection`;
  const checks = classicChecks(input).map(({ context, appId = null }) => ({ context, app_id: appId }));
  const { required_status_checks: required, required_pull_request_reviews: reviews, restrictions, ...flags } = input;

  return {
    url,
    ...Object.fromEntries(Object.entries(flags).map(([name, enabled]) => [name, { enabled }])),
    enforce_admins: { url: `${url}/enforce_admins`, enabled: flags.enforce_admins },
    required_signatures: { url: `${url}/required_signatures`, enabled: flags.required_signatures },
    required_pull_request_reviews: reviews ? { url: `${url}/required_pull_request_reviews`, ...reviews } : undefined,
    required_status_checks: required
      ? {
          url: `${url}/required_status_checks`,
          contexts_url: `${url}/required_status_checks/contexts`,
          strict: required.strict,
          contexts: checks.map(({ context }) => context),
          checks,
        }
      : undefined,
    restrictions: restrictions
      ? {
          url: `${url}/restrictions`,
          ...Object.fromEntries(
            ["users", "teams", "apps"].map((kind) => [`${kind}_url`, `${url}/restrictions/${kind}`]),
          ),
          users: restrictions.users.map((login) => userJson(world, login)),
          teams: world.db.teams
            .of(repo.owner)
            .filter(({ slug }) => restrictions.teams.includes(slug))
            .map((team) => teamJson(world, team)),
          apps: restrictions.apps.map((slug) => ({ slug })),
        }
      : undefined,
  };
}

/** Classic protection as its webhook spells it. */
export function protectionRuleJson(world: World, { id, repoId, branch, input }: BranchProtection): object {
  const reviews = input.required_pull_request_reviews;
  const level = (isOn: unknown): string => (!isOn ? "off" : input.enforce_admins ? "everyone" : "non_admins");
  const levels = {
    allow_deletions: input.allow_deletions,
    allow_force_pushes: input.allow_force_pushes,
    linear_history_requirement: input.required_linear_history,
    lock_branch: input.lock_branch,
    merge_queue: false,
    pull_request_reviews: reviews,
    required_deployments: false,
    required_status_checks: input.required_status_checks,
    signature_requirement: input.required_signatures,
  };

  return {
    id,
    repository_id: repoId,
    name: branch,
    created_at: world.stamp(),
    updated_at: world.stamp(),
    ...Object.fromEntries(Object.entries(levels).map(([name, isOn]) => [`${name}_enforcement_level`, level(isOn)])),
    required_conversation_resolution_level: level(input.required_conversation_resolution),
    admin_enforced: input.enforce_admins,
    authorized_actor_names: input.restrictions?.users ?? [],
    authorized_actors_only: Boolean(input.restrictions),
    authorized_dismissal_actors_only: false,
    ignore_approvals_from_contributors: false,
    dismiss_stale_reviews_on_push: reviews?.dismiss_stale_reviews ?? false,
    require_code_owner_review: reviews?.require_code_owner_reviews ?? false,
    required_approving_review_count: reviews?.required_approving_review_count ?? 0,
    required_status_checks: classicChecks(input).map(({ context }) => context),
    strict_required_status_checks_policy: input.required_status_checks?.strict ?? false,
  };
}
