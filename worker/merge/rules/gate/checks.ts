import { currentChecks } from "../../../core/checks.ts";
import type { Evaluation } from "../../../core/evaluation.ts";
import { sharedReasons } from "../../../core/reason.ts";
import { count } from "../../../core/text.ts";
import { SECOND } from "../../../core/time.ts";
import type { MergeCheck } from "./facts.ts";

/** Where no check is required, nothing says which ones to expect, so a slow one is given time to appear. */
export function graceEnd({ pull, policy, context }: Evaluation): number {
  return context.rules.requiredChecks.length > 0 ? 0 : pull.headSeenAt + policy.ciGraceSeconds * SECOND;
}

export const checks: MergeCheck = {
  name: "Checks",
  refuse(facts) {
    const { pull, ci, policy } = facts;
    const concluded = ci.state === "passing" || ci.state === "none";

    return [
      ci.failed.length > 0 && sharedReasons.ciFailing(pull, ci),
      (ci.running || ci.state === "pending") && sharedReasons.ciPending(ci),
      concluded &&
        !ci.succeeded &&
        !policy.allowNoChecks && {
          code: "no-checks",
          detail: "no check that counts has succeeded (the author's own do not count), and allowNoChecks is off",
        },
      pull.readAt < graceEnd(facts) && {
        code: "ci-grace",
        detail: `no check is required, so a head must be ${policy.ciGraceSeconds} s old in case more are coming`,
      },
    ];
  },
  evidence({ pull }) {
    const all = currentChecks(pull.checks);

    return `${all.filter(({ state }) => state === "passed").length} of ${count(all.length, "check")} succeeded`;
  },
};
