import { z } from "zod";
import { checkSchema } from "../../core/snapshot.ts";

const time = z.number();

/** What a failure's log, or its check's report, says. */
const causeSchema = z.object({
  fingerprint: z.string().optional(),
  infrastructure: z.boolean().optional(),
  /** The names of the tests that failed. */
  tests: z.array(z.string()),
  /** The workflow run of an Actions job. */
  run: z.object({ id: z.number(), attempt: z.number() }).optional(),
});
export type Cause = z.infer<typeof causeSchema>;

/** The failure of the same check on the base. */
const baseFailureSchema = z.object({
  /** Absent where the snapshot has only its name. */
  check: checkSchema.optional(),
  sha: z.string().optional(),
  since: time,
  /** Absent until the two have been compared. */
  error: z.enum(["same", "other", "unknown"]).optional(),
  /** Since when the base's tip has had no result for it. */
  unsettledSince: time.optional(),
  /** `rerun` where it passed on the very commit on which it had failed. */
  mendedBy: z.enum(["commit", "rerun"]).optional(),
});
export type BaseFailure = z.infer<typeof baseFailureSchema>;

/** One check that failed on one commit. */
const failureSchema = z.object({
  /** Its latest attempt that failed. */
  check: checkSchema,
  /** When its first attempt was seen to have failed. */
  failedAt: time,
  isRepeat: z.boolean().optional(),
  cause: causeSchema.optional(),
  base: baseFailureSchema.optional(),
  /** Every wait has a deadline, which is counted from `since`. */
  wait: z.object({ for: z.enum(["read", "rerun", "update"]), since: time }).optional(),
  rerun: z.object({ accepted: z.boolean(), at: time }).optional(),
  updateTried: z.boolean().optional(),
  /** Set once a later attempt has passed, until that is recorded as a flake. */
  passedAt: time.optional(),
});
export type Failure = z.infer<typeof failureSchema>;
export type Wait = NonNullable<Failure["wait"]>["for"];

export const commitFailuresSchema = z.object({ sha: z.string(), failures: z.array(failureSchema) });
export type CommitFailures = z.infer<typeof commitFailuresSchema>;

/** A cause, with the lines that show it. */
export interface Explanation extends Cause {
  /** Other people's text. Empty where the check says nothing. */
  excerpt: string;
  step?: string;
}

export function causeIn({ fingerprint, infrastructure, tests, run }: Explanation): Cause {
  return { fingerprint, infrastructure, tests, run };
}
