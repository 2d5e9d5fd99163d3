import type { Flow } from "./flow.ts";
import { openPulls } from "./pulls.ts";
import { afterGate, afterStabilizing, byTurn, isBlockedBy, PASSING } from "./standings.ts";

/** Refusals that a rebase, and the CI that follows it, may lift. */
const CURABLE = [...PASSING, "behind", "conflict", "merge-state", "no-checks"];

/** The bots' upgrades: merge those that the gate lets through, and have those rebased that lack nothing else. */
export const steward: Flow = {
  // This only picks the candidates. The gate decides who is really a dependency bot.
  list: ({ connection }, repo) =>
    openPulls(connection, { repo }, ({ author }) => author.bot && /^(dependabot|renovate)\b/i.test(author.login)),

  async visit({ status, autonomy, act }) {
    if (isBlockedBy(status, "ci-failing"))
      return { state: "needs-agent", next: "Find out why CI fails on the upgrade." };

    const gate = await act("pr_approve_dep_upgrade", { autonomy });
    const standing = afterGate(gate);
    const isOver = standing.state === "merged" || gate.status === "enqueued";
    if (isOver || gate.reasons?.some(({ code }) => !CURABLE.includes(code))) return standing;

    const ciRuns = status.ci === "pending" ? byTurn(status) : undefined;
    return afterStabilizing(await act("pr_stabilize")) ?? ciRuns ?? standing;
  },
};
