import type { View } from "./evaluation.ts";
import { sameName } from "./text.ts";

export type LabelChange = { add: string } | { remove: string };

export function hasLabel({ pull }: Pick<View, "pull">, name: string): boolean {
  return pull.labels.some((label) => sameName(label, name));
}

export function keepsLabel({ policy, monitors, pull }: Pick<View, "policy" | "monitors" | "pull">): boolean {
  return pull.state === "open" && (policy.labelAll || monitors.length > 0);
}

/**
 * The one write that brings the ready label in line, if any. `ours` is the label that we last put there: we take it
 * back when it stops being true, even once nobody monitors. Anyone else's is left alone where we do not keep it.
 */
export function labelChange(view: View, ours: string | undefined): LabelChange | undefined {
  const { readyLabel } = view.policy;
  if (ours && !sameName(ours, readyLabel) && hasLabel(view, ours)) return { remove: ours };

  const present = hasLabel(view, readyLabel);
  if (present && !view.staysReady && (ours || keepsLabel(view))) return { remove: readyLabel };
  if (!present && view.ready && !view.stale && keepsLabel(view)) return { add: readyLabel };

  return undefined;
}
