import type { VNode } from "preact";
import type { BoardPull, Reason } from "../../../worker/contract.ts";
import { humanize, sentence } from "../format.ts";
import { Icon, type IconName, type Tone } from "../ui/icon.tsx";

const CI: Record<BoardPull["ci"], { name: IconName; tone: Tone; label: string }> = {
  passing: { name: "passed", tone: "green", label: "CI passed" },
  failing: { name: "failed", tone: "red", label: "CI failed" },
  pending: { name: "pending", tone: "amber", label: "CI is pending" },
  none: { name: "none", tone: "neutral", label: "No CI" },
};

const BLOCKERS: Partial<Record<string, { label: string; tone?: Tone }>> = {
  conflict: { label: "Conflict", tone: "red" },
  "ci-failing": { label: "CI failed", tone: "red" },
  "ci-unapproved": { label: "Workflows need approval", tone: "amber" },
  feedback: { label: "Unanswered feedback", tone: "amber" },
  "review-blocker": { label: "Changes requested", tone: "amber" },
  "review-rounds-spent": { label: "Review rounds spent", tone: "amber" },
  "review-claimed": { label: "Being reviewed", tone: "accent" },
  "mergeability-unknown": { label: "Checking for conflicts" },
  "rules-unknown": { label: "Waiting for branch rules" },
  unconfirmed: { label: "Confirming" },
  truncated: { label: "Too large to read" },
};

export function CiSign({ state }: { state: BoardPull["ci"] }): VNode {
  return <Icon {...CI[state]} />;
}

/** `forPerson` says that the board waits on a person for this blocker. Pending CI does only if it must be approved. */
export function BlockerSign({ blocker, forPerson }: { blocker: Reason; forPerson: boolean }): VNode {
  const { detail } = blocker;
  const code = forPerson && blocker.code === "ci-pending" ? "ci-unapproved" : blocker.code;
  const { label, tone = "neutral" } = BLOCKERS[code] ?? { label: humanize(code) };

  return (
    <span class="sign" data-tone={tone} title={sentence(detail)}>
      {label}
    </span>
  );
}
