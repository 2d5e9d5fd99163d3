import { z } from "zod";
import { mergeMethods } from "../state/records.ts";

const flag = z.boolean().nullish().transform(Boolean);
const patterns = z.array(z.string()).default([]);

export const rulesetInput = z.object({
  name: z.string(),
  target: z.enum(["branch", "tag", "push"]).default("branch"),
  enforcement: z.enum(["disabled", "active", "evaluate"]),
  bypass_actors: z
    .array(
      z.object({ actor_id: z.number().nullish(), actor_type: z.string(), bypass_mode: z.string().default("always") }),
    )
    .default([]),
  conditions: z.object({ ref_name: z.object({ include: patterns, exclude: patterns }).prefault({}) }).prefault({}),
  rules: z.array(z.object({ type: z.string(), parameters: z.record(z.string(), z.unknown()).optional() })).default([]),
});

export const pullRequestRule = z.object({
  required_approving_review_count: z.number().default(0),
  dismiss_stale_reviews_on_push: flag,
  require_code_owner_review: flag,
  require_last_push_approval: flag,
  required_review_thread_resolution: flag,
  allowed_merge_methods: z.array(z.enum(mergeMethods)).default([...mergeMethods]),
});

export const statusChecksRule = z.object({
  strict_required_status_checks_policy: flag,
  do_not_enforce_on_create: flag,
  required_status_checks: z.array(z.object({ context: z.string(), integration_id: z.number().optional() })),
});

export const mergeQueueRule = z.looseObject({ merge_method: z.enum(["MERGE", "SQUASH", "REBASE"]).default("MERGE") });

export const protectionInput = z.object({
  required_status_checks: z
    .object({
      strict: flag,
      contexts: z.array(z.string()).default([]),
      checks: z.array(z.object({ context: z.string(), app_id: z.number().nullish() })).default([]),
    })
    .nullish(),
  required_pull_request_reviews: z
    .object({
      required_approving_review_count: z.number().default(1),
      dismiss_stale_reviews: flag,
      require_code_owner_reviews: flag,
      require_last_push_approval: flag,
    })
    .nullish(),
  restrictions: z.object({ users: patterns, teams: patterns, apps: patterns }).nullish(),
  enforce_admins: flag,
  required_linear_history: flag,
  required_conversation_resolution: flag,
  required_signatures: flag,
  allow_force_pushes: flag,
  allow_deletions: flag,
  lock_branch: flag,
});

export type RulesetInput = z.infer<typeof rulesetInput>;
export type Protection = z.infer<typeof protectionInput>;
