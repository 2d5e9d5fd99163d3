import type { Reason } from "../reason.ts";
import { quote } from "../text.ts";
import type { Change, Ecosystem, Statement } from "./ecosystem.ts";
import { stepRefusals } from "./step.ts";

export interface Revision<Item> {
  path: string;
  ecosystem: Ecosystem;
  before: Item[];
  after: Item[];
}

export interface Upgrade {
  changes: Change[];
  /** Empty when the upgrade is eligible. */
  reasons: Reason[];
}

/** Requires both sides to say the same things in the same order, but for eligible steps in dependency versions. */
export function judgeManifest({ path, ecosystem, before, after }: Revision<Statement>): Upgrade {
  const changes: Change[] = [];
  const reasons: Reason[] = [];

  for (let index = 0; index < Math.max(before.length, after.length); index++) {
    const old = before[index];
    const next = after[index];

    if (old?.text !== next?.text || Boolean(old?.dependency) !== Boolean(next?.dependency)) {
      const label = (before.length > after.length ? old : next)?.label ?? "";
      const detail = `${quote(path)} changes more than dependency versions, first at ${quote(label)}`;

      return { changes, reasons: [...reasons, { code: "manifest-changed", detail }] };
    }

    const from = old?.dependency;
    const to = next?.dependency;
    if (!from || !to) continue;

    if (from.name !== to.name || from.source !== to.source) {
      const detail = `${quote(path)} changes the source or the options of ${quote(from.name)}`;
      reasons.push({ code: "changed-source", detail });
    } else if (from.range !== to.range) {
      const change = { ecosystem: ecosystem.name, name: to.name, from: from.range, to: to.range };
      const refusals = stepRefusals(change, ecosystem.versioning);

      reasons.push(...refusals);
      if (refusals[0]?.code !== "changed-source") changes.push(change);
    }
  }

  return { changes, reasons };
}
