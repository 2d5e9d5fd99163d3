import type { Status } from "../../../worker/contract.ts";
import type { Answer } from "./flow.ts";
import type { Standing } from "./outcome.ts";

/** Refusals that time alone lifts. */
export const PASSING = ["ci-pending", "ci-grace", "mergeability-unknown", "changing"];

export const merged: Standing = { state: "merged", next: "Nothing is left to do." };
export const closed: Standing = { state: "closed", next: "It is no longer open. pr_status says how it ended." };

export function isBlockedBy({ blockers }: Status, code: string): boolean {
  return blockers.some((blocker) => blocker.code === code);
}

/** Who the pull request waits for, if anyone. Unknown mergeability is left to the gate, which asks GitHub again. */
export function byTurn({ blockers, turn, next }: Status): Standing | undefined {
  if (blockers.every(({ code }) => code === "mergeability-unknown")) return undefined;
  if (turn.who === "author") return { state: "needs-agent", next };

  return { state: turn.who === "ci" || turn.who === "reviewer" ? "waiting" : "needs-person", next };
}

function explain({ reasons = [] }: Answer): string {
  return reasons.map(({ detail }) => detail).join("; ");
}

/** Where `pr_stabilize` leaves a pull request, unless the sweep can go on with it. */
export function afterStabilizing(answer: Answer): Standing | undefined {
  if (answer.status === "gone") return closed;
  if (answer.status === "updated") return { state: "waiting", next: "Wait for CI on the updated branch." };

  const underWay = answer.reasons?.some(({ code }) => code === "rebase-requested" || code === "update-pending");
  if (underWay) return { state: "waiting", next: "Wait for the branch to be updated." };

  return answer.status === "conflict" ? { state: "needs-agent", next: `Resolve this: ${explain(answer)}.` } : undefined;
}

/** Where the merge gate's answer leaves a pull request. */
export function afterGate(answer: Answer): Standing {
  const { status, reasons = [] } = answer;

  if (status === "merged" || status === "approved-and-merged") return merged;
  if (status === "enqueued") return { state: "waiting", next: "Wait for the merge queue." };
  if (reasons.length === 0) return { state: "needs-person", next: "Merge it, or sweep with --autonomy auto." };

  const checksMayCome = reasons.some(({ code }) => code === "ci-grace");
  const passing = reasons.every(({ code }) => PASSING.includes(code) || (code === "no-checks" && checksMayCome));
  return { state: passing ? "waiting" : "needs-person", next: `Not merged: ${explain(answer)}.` };
}
