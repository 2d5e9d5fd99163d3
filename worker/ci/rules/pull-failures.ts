import { countedChecks } from "../../core/checks.ts";
import type { Context } from "../../core/context.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { diagnose, type Plan } from "./diagnose.ts";
import type { CommitFailures } from "./records.ts";
import { withBase, withChecks } from "./track.ts";

interface Facts {
  pull: Snapshot;
  context: Context;
  record?: CommitFailures;
  /** Whether it has a monitor, or a place in the merge queue. */
  isAwaited: boolean;
  autoMerges: boolean;
  now: number;
}

/** The plan for the failures of a pull request's head. */
export function planFor({ pull, context, record, isAwaited, autoMerges, now }: Facts): Plan {
  const checks = countedChecks(pull.checks, context);

  return diagnose({
    failures: withBase(withChecks(record, pull.headSha, checks, now), pull, now),
    checks,
    allChecks: pull.checks,
    flakes: context.flakes ?? [],
    policy: context.policy,
    isAwaited: isAwaited && pull.state === "open",
    mayUpdate: autoMerges,
    now,
  });
}
