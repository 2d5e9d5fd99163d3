import { z } from "zod";
import type { Call } from "../../api/call.ts";
import { defineTool, repoInput } from "../../api/tool.ts";
import { Problem } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { iso } from "../../core/time.ts";
import { installationOf } from "../../durable/env.ts";
import { stopOrder } from "../routes/upgrades.ts";
import { maxStepInput } from "./pr-approve-dep-upgrade.ts";

const UPGRADES_SHOWN = 30;
const SCOPES = { start: "merge", stop: "write", status: "read" } as const;

export const upgradeOrder = defineTool({
  name: "upgrade_order",
  toolset: "merge",
  scope: ({ action }) => SCOPES[action],
  reads: ["status"],
  description: "start, only if the person asked: the server merges bots' upgrades as they turn green, until stop.",
  input: { action: z.enum(["start", "stop", "status"]), repo: repoInput, maxStep: maxStepInput },

  async run({ action, repo: name, maxStep }, call) {
    if (maxStep && action !== "start") throw new Problem("input", `${action} does not take maxStep.`);
    if (action === "stop") return stopOrder(call, name);

    const repo = await call.repo(name);
    if (action === "status") return statusOf(call, repo);

    await installationOf(call.env, repo).upgradeOrders.place(repo, { agent: call.agent, maxStep });
    return {
      status: "standing",
      repo: repo.name,
      next: "Nothing more. What the gate refuses goes to review, or to your person.",
    };
  },
});

async function statusOf({ env }: Call, repo: RepoRef): Promise<object> {
  const { orders, upgrades, total } = await installationOf(env, repo).upgradeOrders.list([repo.id]);
  const [order] = orders;
  const shown = upgrades.slice(0, UPGRADES_SHOWN);

  return {
    status: order && !order.ended ? "standing" : "no-order",
    ...order,
    repo: repo.name,
    since: order && iso(order.since),
    ended: order?.ended && { ...order.ended, at: iso(order.ended.at) },
    upgrades: shown.map(({ number, stage, detail }) => ({ pr: `${repo.name}#${number}`, stage, detail })),
    omitted: total - shown.length || undefined,
  };
}
