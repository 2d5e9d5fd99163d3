import { z } from "zod";
import { strictObject } from "./input.ts";

export const ECOSYSTEMS = [
  "actions",
  "bundler",
  "cargo",
  "docker",
  "go",
  "gradle",
  "maven",
  "npm",
  "nuget",
  "pre-commit",
  "python",
] as const;
export type EcosystemName = (typeof ECOSYSTEMS)[number];

/** Each allows those before it too. A major step is not among them, so no policy can allow one. */
export const STEP_LIMITS = ["none", "patch", "minor", "zero-minor"] as const;
export type StepLimit = (typeof STEP_LIMITS)[number];

const ruleSchema = strictObject({
  ecosystem: z.enum(ECOSYSTEMS).optional(),
  packages: z.array(z.string().trim().min(1).max(200)).min(1).max(200).optional(),
  development: z.literal(true).optional(),
  allow: z.enum(STEP_LIMITS),
});
export type UpgradeRule = z.infer<typeof ruleSchema>;

export const upgradePolicySchema = strictObject({
  actions: z.boolean().optional(),
  rules: z.array(ruleSchema).max(200).optional(),
});
export type UpgradePolicy = z.infer<typeof upgradePolicySchema>;

/** Equal for two policies that say the same about upgrades. */
export function upgradeRulesOf({ actions = false, rules = [] }: UpgradePolicy): string {
  return JSON.stringify([actions, rules]);
}
