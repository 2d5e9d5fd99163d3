import type { Ci } from "./checks.ts";
import type { Reason } from "./reason.ts";
import type { Check, EndedPull, Snapshot } from "./snapshot.ts";
import { list, quote, quoteAll } from "./text.ts";

export function describeFailures({ failingOnBase }: Snapshot, failed: Check[]): string {
  const describe = ({ name }: Check): string =>
    failingOnBase.includes(name) ? `${quote(name)} (also fails on the base)` : quote(name);

  return list([...new Set(failed.map(describe))]);
}

export function describePending({ pending, missing }: Ci): string {
  const parts = [
    pending.length > 0 && `waiting for ${quoteAll(pending.map(({ name }) => name))}`,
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
  ciFailing: (pull: Snapshot, ci: Ci): Reason => ({
    code: "ci-failing",
    detail: `CI failed: ${describeFailures(pull, ci.failed)}`,
  }),
  ciPending: (ci: Ci): Reason => ({ code: "ci-pending", detail: `CI is pending: ${describePending(ci)}` }),
} as const;
