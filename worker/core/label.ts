import type { Evaluation } from "./evaluation.ts";
import { sameName } from "./text.ts";

export type LabelChange = { add: string } | { remove: string };

export function hasLabel({ pull }: Pick<Evaluation, "pull">, name: string): boolean {
  return pull.labels.some((label) => sameName(label, name));
}

export function keepsLabel({ policy, monitors, pull }: Pick<Evaluation, "policy" | "monitors" | "pull">): boolean {
  return pull.state === "open" && (policy.labelAll || monitors.length > 0);
}

/**
 * The one write that brings the ready label in line, if any. `ours` is the label that we last put there: we take it
 * back when it stops being true, even once nobody monitors. Anyone else's is left alone where we do not keep it.
 */
export function labelChange(evaluation: Evaluation, ours: string | undefined): LabelChange | undefined {
  const { readyLabel } = evaluation.policy;
  if (ours && !sameName(ours, readyLabel) && hasLabel(evaluation, ours)) return { remove: ours };

  const present = hasLabel(evaluation, readyLabel);
  if (present && !evaluation.staysReady && (ours || keepsLabel(evaluation))) return { remove: readyLabel };
  if (!present && evaluation.ready && !evaluation.stale && keepsLabel(evaluation)) return { add: readyLabel };

  return undefined;
}
