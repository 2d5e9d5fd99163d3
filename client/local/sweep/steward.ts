import type { Flow } from "./flow.ts";
import { openPulls } from "./pulls.ts";
import { afterGate, afterStabilizing, byTurn, isBlockedBy } from "./standings.ts";

/** The bots' upgrades: have them rebased, then approve and merge those that the gate lets through. */
export const steward: Flow = {
  // This only picks the candidates. The gate decides who is really a dependency bot.
  list: ({ connection }, repo) =>
    openPulls(connection, { repo }, ({ author }) => author.bot && /^(dependabot|renovate)\b/i.test(author.login)),

  async visit({ status, autonomy, act }) {
    if (isBlockedBy(status, "ci-failing"))
      return { state: "needs-agent", next: "Find out why CI fails on the upgrade." };

    const stabilized = await act("pr_stabilize");
    const ciRuns = status.ci === "pending" ? byTurn(status) : undefined;

    return afterStabilizing(stabilized) ?? ciRuns ?? afterGate(await act("pr_approve_dep_upgrade", { autonomy }));
  },
};
