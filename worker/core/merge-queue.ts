import { z } from "zod";
import { type Reason, reasonSchema } from "./reason.ts";
import type { Snapshot } from "./snapshot.ts";

/** The merge queue's branches begin with this. Their pull requests are nobody's work, and are kept out of every list. */
export const BATCH_BRANCHES = "pullwire/queue/";

/** A restack is worked out on such a branch. It is among the queue's, so the same rulesets allow it. */
export const RESTACK_BRANCHES = `${BATCH_BRANCHES}restack-`;

export function isBatchBranch(branch: string): boolean {
  return branch.startsWith(BATCH_BRANCHES);
}

export function isBatch({ repo, headRepo, headRef }: Pick<Snapshot, "repo" | "headRepo" | "headRef">): boolean {
  return headRepo === repo.name && isBatchBranch(headRef);
}

/** The batch for whose failure a member was ejected, and the names of the checks that failed on it. */
export const failedBatchSchema = z.object({ number: z.number(), failed: z.array(z.string()) });

/** Why a head left the queue, where the gate does not show it. `fingerprint` is the pull request's at that time. */
export const queueExitSchema = z.object({
  headSha: z.string(),
  fingerprint: z.string(),
  at: z.number(),
  reasons: z.array(reasonSchema),
  batch: failedBatchSchema.optional(),
});
export type QueueExit = z.infer<typeof queueExitSchema>;

/** `searching` is in a batch that failed. `conflicting` conflicts with one ahead, and waits for that one's fate. */
const memberStateSchema = z.enum(["waiting", "testing", "searching", "conflicting", "landing", "paused", "stuck"]);
export type MemberState = z.infer<typeof memberStateSchema>;

/** As much of a member's place as the board shows. */
const briefPlaceSchema = z.object({
  position: z.number(),
  length: z.number(),
  state: memberStateSchema,
  stuckSince: z.number().optional(),
});
export type BriefPlace = z.infer<typeof briefPlaceSchema>;

/** A queue that does not go on by itself: it was paused, or has a problem. */
const queueStopSchema = z.object({
  base: z.string(),
  since: z.number(),
  pausedBy: z.string().optional(),
  problem: z.string().optional(),
});
export type QueueStop = z.infer<typeof queueStopSchema>;

/** What an installation holds of one repository's queues. `places` is by pull request number. */
export const queueSummarySchema = z.object({
  listedUntil: z.number(),
  places: z.record(z.string(), briefPlaceSchema),
  stops: z.array(queueStopSchema).optional(),
});
export type QueueSummary = z.infer<typeof queueSummarySchema>;

/** Where one pull request stands in its queue. */
export interface QueuePlace {
  /** 1 is first in line. */
  position: number;
  length: number;
  state: MemberState;
  /** The smallest batch that is testing it. */
  batch?: { number: number; url: string; members: number[] };
  /** When it should merge, if every batch passes. Absent while the queue is paused or stuck. */
  estimate?: string;
  /** Why the queue is paused or stuck, and the cure. */
  problem?: Reason;
}
