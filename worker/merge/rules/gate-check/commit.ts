import { z } from "zod";
import { type GateReport, gateReportSchema, postedReportSchema, showsReport } from "../../../core/gate-check.ts";

/** The check on one commit: what it should say, and what GitHub is known to show. */
export const checkedCommitSchema = z.object({
  /** The pull request that it links to. */
  number: z.number(),
  wanted: gateReportSchema,
  posted: postedReportSchema.optional(),
  postedAt: z.number().optional(),
  /** Set where GitHub may show something other than `posted`, so that it is asked before the next write. */
  inDoubt: z.boolean().optional(),
  /** From when a write is due. */
  dueAt: z.number().optional(),
  /** Set where a merge was refused for want of the check. Its pull requests are read again once that is green. */
  isAwaited: z.boolean().optional(),
});
export type CheckedCommit = z.infer<typeof checkedCommitSchema>;

export function withDueTime(commit: CheckedCommit, now: number): CheckedCommit {
  const isDue = commit.inDoubt || !showsReport(commit.posted, commit.wanted);

  return { ...commit, dueAt: isDue ? (commit.dueAt ?? now) : undefined };
}

export function withReport(
  commit: CheckedCommit | undefined,
  number: number,
  wanted: GateReport,
  now: number,
): CheckedCommit {
  // A report that GitHub refused waits to be tried again. Another one need not.
  const dueAt = showsReport(commit?.wanted, wanted) ? commit?.dueAt : Math.min(commit?.dueAt ?? now, now);

  return withDueTime({ ...commit, number, wanted, dueAt }, now);
}

/** Whether GitHub may be showing a pass that no longer holds. */
export function isWronglyGreen({ wanted, posted, inDoubt }: CheckedCommit): boolean {
  return wanted.state !== "passed" && (posted?.state === "passed" || inDoubt === true);
}

/** The commits that have a write due, in the order of their turns. A pass is withdrawn before anything else is said. */
export function writeOrder(commits: Iterable<[string, CheckedCommit]>, now: number): [string, CheckedCommit][] {
  return [...commits]
    .filter(([, { dueAt }]) => dueAt !== undefined && dueAt <= now)
    .sort(
      ([, left], [, right]) =>
        Number(isWronglyGreen(right)) - Number(isWronglyGreen(left)) || (left.dueAt ?? 0) - (right.dueAt ?? 0),
    );
}
