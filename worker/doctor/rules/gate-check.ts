import type { Context } from "../../core/context.ts";
import { GATE_CHECK } from "../../core/gate-check.ts";
import { quote } from "../../core/text.ts";
import { type Finding, fail, ok } from "./finding.ts";
import type { InstallationFacts } from "./grants.ts";

const CHECK = "gate check";

interface Facts {
  /** That of the default branch. */
  context: Context;
  /** Both are absent without an App. */
  appId?: number;
  installation?: InstallationFacts;
  /** What GitHub said when it turned down the last write. */
  refusal?: string;
}

/** Gives nothing where the check is neither turned on nor required. */
export function checkGateCheck({ context, appId, installation, refusal }: Facts): Finding[] {
  const { policy, rules, defaultBranch } = context;
  const requires = `${quote(defaultBranch)} requires ${GATE_CHECK}`;

  if (!policy.gateCheck) {
    const fix = "Set gateCheck: true in the policy, or take the check out of the branch rules.";
    return rules.gateCheck ? [fail(CHECK, `${requires}, which is turned off, so nothing can merge`, fix)] : [];
  }
  if (installation && installation.permissions.checks !== "write") {
    const fix = `Grant it in the App's settings. An owner then accepts it at ${installation.settingsUrl}`;
    return [fail(CHECK, `${GATE_CHECK} cannot be posted without the permission Checks (write)`, fix)];
  }
  if (rules.gateCheck?.appId !== undefined && rules.gateCheck.appId !== appId) {
    const fix = `In the branch rules, choose ${appId ? "Pullwire's App" : "any source"} as its source.`;
    return [fail(CHECK, `${requires} from another App, so nothing can merge`, fix)];
  }
  if (refusal) {
    const needs = appId ? "The App needs Checks (write)" : "The deployment's token needs the repo scope";
    return [fail(CHECK, `${GATE_CHECK} could not be posted. ${refusal}`, `${needs}. It is tried every 15 minutes.`)];
  }

  const unbound = `${GATE_CHECK} is posted. It stops the merge button once ${quote(defaultBranch)} requires it`;
  return [ok(CHECK, rules.gateCheck ? `it is posted, and ${requires}` : unbound)];
}
