import { z } from "zod";
import { currentChecks, identityOf, isRunning } from "./checks.ts";
import { type Check, checkSchema, type Reading, type Snapshot } from "./snapshot.ts";
import { MINUTE } from "./time.ts";

/** How long a failed check that left GitHub's list is taken to be on its way back. */
export const RERUN_WAIT = 10 * MINUTE;

/** The part of a snapshot that the next one builds on. GitHub cannot tell it again, so it outlasts a dropped snapshot. */
export const headHistorySchema = z.object({
  state: z.enum(["open", "closed", "merged"]),
  headSha: z.string(),
  headSeenAt: z.number(),
  ciStartedAt: z.number(),
  previousHeadHadChecks: z.boolean(),
  lastMergeable: z.enum(["mergeable", "conflicting", "unknown"]),
  checks: z.array(checkSchema),
});
export type HeadHistory = z.infer<typeof headHistorySchema>;

/** Makes the next snapshot from a reading and the snapshot before it. */
export function nextSnapshot(previous: HeadHistory | undefined, reading: Reading, readAt: number): Snapshot {
  if (previous?.headSha !== reading.headSha) {
    return {
      ...reading,
      readAt,
      headSeenAt: readAt,
      ciStartedAt: readAt,
      previousHeadHadChecks: previous !== undefined && hadChecks(previous, readAt),
      lastMergeable: reading.mergeable,
    };
  }

  const checks = [...reading.checks, ...vanished(previous.checks, reading.checks, readAt)];
  const before = currentChecks(previous.checks);
  const restarted = currentChecks(checks).some(isRunning) && before.length > 0 && !before.some(isRunning);

  return {
    ...reading,
    checks,
    readAt,
    headSeenAt: previous.headSeenAt,
    ciStartedAt: restarted ? readAt : previous.ciStartedAt,
    previousHeadHadChecks: previous.previousHeadHadChecks,
    lastMergeable: reading.mergeable === "unknown" ? previous.lastMergeable : reading.mergeable,
  };
}

/** A head that was replaced before its checks could start inherits the answer from the head before it. */
function hadChecks(head: HeadHistory, now: number): boolean {
  return currentChecks(head.checks).length > 0 || (head.previousHeadHadChecks && now < head.headSeenAt + RERUN_WAIT);
}

function vanished(before: Check[], after: Check[], now: number): Check[] {
  const present = new Set(after.map(identityOf));

  return before
    .filter((check) => check.kind === "run" && (check.state === "failed" || check.missingSince !== undefined))
    .filter((check) => !present.has(identityOf(check)) && now < (check.missingSince ?? now) + RERUN_WAIT)
    .map((check) => ({ ...check, state: "pending", missingSince: check.missingSince ?? now }));
}
