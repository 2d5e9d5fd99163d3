import type { Settings } from "../context.ts";
import { quote } from "../text.ts";
import { type Finding, fail, ok } from "./finding.ts";

export function judgePolicy({ policy, policyError }: Settings): Finding {
  if (policyError)
    return fail("policy", policyError, "Correct it on the default branch. Until then nothing is merged here.");

  return ok("policy", `valid, with the ready label ${quote(policy.readyLabel)}`);
}
