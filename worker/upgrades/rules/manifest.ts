import type { Reason } from "../../core/reason.ts";
import type { ReasonCode } from "../../core/reason-codes.ts";
import { quote } from "../../core/text.ts";
import type { Change, Ecosystem, Statement } from "./ecosystem.ts";
import { namesSource, stepRefusals } from "./step.ts";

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

/** Go's own modules stay at 0.x or at a commit, and nearly every upgrade raises one of them. */
const ALLOWED_IF_INDIRECT: ReasonCode[] = ["zero-minor", "pre-release"];

/** An indirect dependency counts as a direct one, unless a direct one moves too. */
function evaluateSteps(steps: Change[], { versioning }: Ecosystem): Upgrade {
  const hasDirect = steps.some(({ indirect }) => !indirect);
  const changes: Change[] = hasDirect ? steps : steps.map(({ indirect: _, ...step }) => step);

  const reasons = changes.flatMap((change) =>
    stepRefusals(change, versioning).filter(({ code }) => !(change.indirect && ALLOWED_IF_INDIRECT.includes(code))),
  );

  return { changes, reasons };
}

/** Requires both sides to say the same things in the same order, but for eligible steps in dependency versions. */
export function evaluateManifest({ path, ecosystem, before, after }: Revision<Statement>): Upgrade {
  const steps: Change[] = [];
  const differences: Reason[] = [];

  for (let index = 0; index < Math.max(before.length, after.length); index++) {
    const old = before[index];
    const next = after[index];

    if (old?.text !== next?.text || Boolean(old?.dependency) !== Boolean(next?.dependency)) {
      const label = (before.length > after.length ? old : next)?.label ?? "";
      const detail = `${quote(path)} changes more than dependency versions, first at ${quote(label)}`;

      differences.push({ code: "manifest-changed", detail });
      break;
    }

    const from = old?.dependency;
    const to = next?.dependency;
    if (!from || !to) continue;

    if (from.name !== to.name || from.source !== to.source) {
      const detail = `${quote(path)} changes the source or the options of ${quote(from.name)}`;
      differences.push({ code: "changed-source", detail });
    } else if (from.range !== to.range) {
      const step = { ecosystem: ecosystem.name, name: to.name, from: from.range, to: to.range };
      steps.push(from.indirect && to.indirect ? { ...step, indirect: true } : step);
    }
  }

  const { changes, reasons } = evaluateSteps(steps, ecosystem);

  return { changes: changes.filter((change) => !namesSource(change)), reasons: [...reasons, ...differences] };
}
