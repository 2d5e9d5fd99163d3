import { z } from "zod";
import type { Agent } from "./agent.ts";
import type { Ci } from "./checks.ts";
import { type DiagnosedCheck, remarkOn, remarkOnAction } from "./diagnosis.ts";
import type { ReasonCode } from "./reason-codes.ts";
import type { EndedPull, Snapshot } from "./snapshot.ts";
import { list, quote, quoteAll } from "./text.ts";

/** Why a decision came out as it did: `code` is for programs, `detail` for people and models. */
export interface Reason {
  code: ReasonCode;
  detail: string;
}

export const reasonSchema: z.ZodType<Reason> = z.object({
  code: z.custom<ReasonCode>((code) => typeof code === "string"),
  detail: z.string(),
});

export interface Refusal {
  status: "refused";
  reasons: Reason[];
}

export function refused(...reasons: Reason[]): Refusal {
  return { status: "refused", reasons };
}

/** Gives nothing where no check found anything. */
export function refusal(...found: (Reason | undefined)[]): Refusal | undefined {
  const reasons = found.filter((reason) => reason !== undefined);

  return reasons.length > 0 ? refused(...reasons) : undefined;
}

export function given(reasons: (Reason | false | undefined)[]): Reason[] {
  return reasons.flatMap((reason) => reason || []);
}

export function detailsOf(reasons: Reason[]): string {
  return reasons.map(({ detail }) => detail).join("; ");
}

export const PARTIES = ["author", "reviewer", "ci", "person", "nobody"] as const;
export type Party = (typeof PARTIES)[number];

/** One reason why a pull request is not ready. */
export interface Blocker extends Reason {
  /** Who must act to clear it, and how. */
  who: Party;
  next: string;
  /** Which person it takes, where `who` is one. Without it, whoever is reviewing it or may merge it. */
  role?: "approver" | "owner" | "maintainer";
  /** Names the facts behind it, so that `mark_ready` can accept these and no newer ones. None: it cannot be accepted. */
  keys: string[];
  /** The agent whose own action raised it, and who therefore need not be told. */
  by?: Agent;
}

function describeChecks(checks: DiagnosedCheck[], remarkFor: (check: DiagnosedCheck) => string | undefined): string {
  const describe = (check: DiagnosedCheck): string => {
    const remark = remarkFor(check);
    return remark ? `${quote(check.name)} (${remark})` : quote(check.name);
  };

  return list([...new Set(checks.map(describe))]);
}

export function describeFailures({ failingOnBase }: Snapshot, failed: DiagnosedCheck[]): string {
  return describeChecks(failed, ({ name, diagnosis }) =>
    remarkOn(diagnosis ?? { fault: "change", job: name, base: failingOnBase.includes(name) ? "failing" : undefined }),
  );
}

export function describePending({ pending, missing }: Ci): string {
  const parts = [
    pending.length > 0 &&
      `waiting for ${describeChecks(pending, ({ diagnosis }) => diagnosis && remarkOnAction(diagnosis))}`,
    missing.length > 0 && `required but not started: ${quoteAll(missing)}`,
  ].filter(Boolean);

  return parts.join("; ") || "no check has reported yet";
}

/** The reasons that both readiness and the gate give, so that they read alike in both. */
export const sharedReasons = {
  ended: (state: EndedPull["state"]): Reason => ({ code: state, detail: `it is ${state}` }),
  baseEnded: ({ baseRef }: Snapshot, { number, state }: EndedPull): Reason => ({
    code: "base-ended",
    detail: `its base ${quote(baseRef)} is the branch of #${number}, which is ${state}`,
  }),
  draft: { code: "draft", detail: "it is a draft" },
  conflict: ({ baseRef }: Snapshot): Reason => ({ code: "conflict", detail: `it conflicts with ${quote(baseRef)}` }),
  mergeabilityUnknown: {
    code: "mergeability-unknown",
    detail: "GitHub has not yet worked out whether it merges cleanly",
  },
  comparing: { code: "comparing", detail: "its diff is being compared with the one that was reviewed" },
  ciFailing: (pull: Snapshot, ci: Ci): Reason => ({
    code: "ci-failing",
    detail: `CI failed: ${describeFailures(pull, ci.failed)}`,
  }),
  ciPending: (ci: Ci): Reason => ({ code: "ci-pending", detail: `CI is pending: ${describePending(ci)}` }),
} as const;
