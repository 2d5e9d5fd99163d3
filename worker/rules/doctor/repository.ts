import type { BranchRules, Settings } from "../context.ts";
import { quote } from "../text.ts";
import { type Finding, fail, ok, warn } from "./finding.ts";

export function judgePolicy({ policy, policyError }: Settings): Finding {
  if (policyError)
    return fail("policy", policyError, "Correct it on the default branch. Until then nothing is merged here.");

  return ok("policy", `valid, with the ready label ${quote(policy.readyLabel)}`);
}

export function judgeBranchRules(branch: string, { unreadable }: BranchRules): Finding {
  if (!unreadable) return ok("branch rules", `those of ${quote(branch)} can be read`);

  const fix = "The App needs Administration (read). Without an App, the deployment's token has to be an admin's.";
  return warn("branch rules", `those of ${quote(branch)} cannot be read, so the gate merges nothing there`, fix);
}

export function judgeCheckAccess(readable: boolean): Finding {
  if (readable) return ok("check runs", "the deployment's token can read them");

  const fix =
    "Fine-grained tokens cannot. Store a classic one, with the repo and read:org scopes, by `wrangler secret put GITHUB_TOKEN`.";
  return fail("check runs", "the deployment's token may not read them", fix);
}
