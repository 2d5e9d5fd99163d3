import { authoredBy } from "../../core/authorship.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { given, type Reason } from "../../core/reason.ts";
import { upgradeRulesOf } from "../../core/upgrade-policy.ts";
import { notAllowed } from "./gate/auto-merge.ts";
import type { Intent, Path } from "./progress.ts";

/** A standing order takes each rebase by itself, so for it a dismissal outlasts the head. */
export function dismissedApproval(path: Path, { pull, authorship }: Evaluation): Reason | false {
  const isDismissed = pull.reviews
    .filter(({ state, dismissedAsStale }) => state === "dismissed" && !dismissedAsStale)
    .some((review) => (path === "standing-order" || review.sha === pull.headSha) && authoredBy(authorship, review));

  return isDismissed && { code: "approval-dismissed", detail: "a person dismissed an agent's approval of it" };
}

/** What has come to stand against the way in which a merge was asked for, while it waits in either merge queue. */
export function pathRefusals(asked: Pick<Intent, "path" | "upgradeRules">, evaluation: Evaluation): Reason[] {
  const { path, upgradeRules } = asked;
  const { policy } = evaluation;
  if (path === "auto-merge") return policy.autoMerge ? [] : [notAllowed];
  if (upgradeRules === undefined) return [];

  return given([
    upgradeRules !== upgradeRulesOf(policy.upgrades) && {
      code: "policy-changed",
      detail: "the policy's rules on upgrades have changed since it was judged, so it must be asked for again",
    },
    dismissedApproval(path, evaluation),
  ]);
}
