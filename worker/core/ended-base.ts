import type { Context } from "./context.ts";
import type { EndedPull, Snapshot } from "./snapshot.ts";

/** Branches that teams release from and go on using. The policy's `longLivedBranches` adds to these. */
const LONG_LIVED = ["main", "master", "trunk", "develop", "development", "staging", "production"];

export function isLongLived(branch: string, { defaultBranch, policy }: Context): boolean {
  return [defaultBranch, ...LONG_LIVED, ...policy.longLivedBranches].includes(branch);
}

/** The merged or closed pull request whose branch is this one's base, so that what is merged there lands nowhere. */
export function endedBase(pull: Snapshot, context: Context): EndedPull | undefined {
  const { endedBasePulls: ended, merge } = pull;
  const last = ended.at(-1);
  if (!last || pull.basePulls.length > 0 || isLongLived(pull.baseRef, context)) return undefined;

  // This pull request's own merge moves the base, and is no sign that anyone else uses it.
  const tips = merge?.onto ?? [pull.baseSha];
  const movedFrom = ({ headSha }: EndedPull): boolean => !tips.includes(headSha);

  const mergedAt = merge?.at ?? Infinity;
  const passedOn = ended.some((below) => below.state === "merged" && below.endedAt >= mergedAt && movedFrom(below));

  // A late push to a finished branch is a common slip, so new commits are not enough by themselves.
  const livesOn = movedFrom(last) && context.rules.protected;

  return passedOn || livesOn ? undefined : last;
}
