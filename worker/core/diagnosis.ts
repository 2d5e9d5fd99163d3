import { z } from "zod";
import type { Check } from "./snapshot.ts";

/** Whose fault a failure is. When unsure, it is the change's. */
export type Fault = "change" | "base" | "flaky" | "infrastructure";

/** What is known of one failed check. `ci/rules/diagnose.ts` works it out. */
export interface Diagnosis {
  fault: Fault;
  /** The check's name, less its matrix values. */
  job: string;
  /** Equal for one job that fails in one way. Absent until its log is read, and where that shows no error. */
  fingerprint?: string;
  /** Set for the moment in which its log is read, after which the fault may be another. */
  unsure?: boolean;
  /** What Pullwire is doing about it. Meanwhile the check counts as pending, so it wakes nobody and passes no gate. */
  action?: "read" | "rerun" | "update";
  /** Set where the base fails the same check, or did. `overdue` has been `failing` for too long. */
  base?: "failing" | "overdue" | "other-error" | "mended";
  /** Set where it was run again on this commit, and failed again. */
  isRepeat?: boolean;
  rerunRefused?: boolean;
}

export type DiagnosedCheck = Check & { diagnosis?: Diagnosis };

/** By the identity of each check. */
export type Diagnoses = ReadonlyMap<string, Diagnosis>;

/** A way in which a job has failed on a commit on which it also passed. Without a fingerprint, it gave no error. */
export const knownFlakeSchema = z.object({ job: z.string(), fingerprint: z.string().optional(), at: z.number() });
export type KnownFlake = z.infer<typeof knownFlakeSchema>;

/** A way in which a base branch was seen to fail. */
export const knownBaseFailureSchema = z.object({ base: z.string(), fingerprint: z.string(), at: z.number() });
export type KnownBaseFailure = z.infer<typeof knownBaseFailureSchema>;

/** Whether nothing is to be done about it until the base is mended. */
export function awaitsBase({ diagnosis }: DiagnosedCheck): boolean {
  return diagnosis?.fault === "base" && diagnosis.base !== "mended";
}

/** What follows a failed check's name in a report. */
export function remarkOn({ fault, base, isRepeat, rerunRefused }: Diagnosis): string | undefined {
  if (fault === "flaky" || fault === "infrastructure") {
    const kind = fault === "flaky" ? "a known flake" : "an infrastructure fault";
    return isRepeat ? `${kind}, again` : rerunRefused ? `${kind}, which could not be re-run` : kind;
  }

  if (base === "mended") return "it failed on the base too, and passes there now";
  if (base === "other-error") return "the base fails it with another error";
  if (base) return fault === "base" ? "also fails on the base, with the same error" : "also fails on the base";

  return isRepeat ? "again" : undefined;
}

/** What follows a pending check's name, where it is pending because Pullwire is dealing with its failure. */
export function remarkOnAction({ fault, action }: Diagnosis): string | undefined {
  if (action === "read") return "it failed, and may be a known flake";
  if (action === "update") return "the base is mended, and is being merged in";

  return action && `being re-run after ${fault === "flaky" ? "a known flake" : "an infrastructure fault"}`;
}
