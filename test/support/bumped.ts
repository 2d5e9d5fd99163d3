import { expect } from "vitest";
import { type StepLimits, stepRefusals } from "../../worker/upgrades/rules/allowed-steps.ts";
import type { Upgrade } from "../../worker/upgrades/rules/manifest.ts";
import { evaluateUpgrade, type UpgradeFile } from "../../worker/upgrades/rules/upgrade.ts";

export function edited(path: string, before: string, after: string): UpgradeFile {
  return {
    path,
    status: "modified",
    additions: 1,
    deletions: 1,
    mode: "100644",
    previousMode: "100644",
    before,
    after,
  };
}

/** A file in which `V` stands for a version that goes from 1.2.3 to 1.2.4, with one more edit at head if given. */
export function bumped(path: string, template: string, [old, next] = ["", ""]): UpgradeFile {
  const at = (version: string): string => template.replace(/(?<![A-Za-uw-z])V(?![a-zA-Z])/g, version);
  expect(at("1.2.4")).toContain(old);

  return edited(path, at("1.2.3"), at("1.2.4").split(old).join(next));
}

export function codesOf({ steps, reasons }: Upgrade, limits: StepLimits = { actions: true }): string[] {
  return [...stepRefusals(steps, limits), ...reasons].map(({ code }) => code);
}

/** Why these files are refused, under a policy that has no rules and lets Actions merge. */
export function codes(...files: UpgradeFile[]): string[] {
  return codesOf(evaluateUpgrade(files));
}
