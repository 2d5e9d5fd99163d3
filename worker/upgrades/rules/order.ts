import { z } from "zod";
import { agentName, agentSchema } from "../../core/agent.ts";
import { dependencyBot } from "../../core/bots.ts";
import { pullRefSchema, repoRefSchema } from "../../core/reference.ts";
import type { Row } from "../../core/row.ts";
import { STEP_LIMITS } from "../../core/upgrade-policy.ts";
import { type UpgradeStage, urgencyOf } from "../../core/upgrade-status.ts";
import type { ListedUpgrade, UpgradeList, UpgradeOrder } from "../contract.ts";

const UPGRADES_LISTED = 200;

/** An agent's standing order to merge a repository's upgrades. `at` also tells it from the orders before it. */
export const orderSchema = z.object({ agent: agentSchema, at: z.number(), maxStep: z.enum(STEP_LIMITS).optional() });
export type Order = z.infer<typeof orderSchema>;

export const keptOrderSchema = orderSchema.extend({
  repo: repoRefSchema,
  ended: z.object({ at: z.number(), by: z.string().optional() }).optional(),
});
export type KeptOrder = z.infer<typeof keptOrderSchema>;

/** What an installation tells a bot's pull request: the order, if one stands, and the head that may be rebased now. */
export const instructionSchema = z.object({
  pull: pullRefSchema,
  order: orderSchema.optional(),
  rebaseSha: z.string().optional(),
});
export type Instruction = z.infer<typeof instructionSchema>;

export function isUninformed({ author, upgrade }: Row, order: Order | undefined): boolean {
  return dependencyBot(author) !== undefined && upgrade?.orderAt !== order?.at;
}

const ABOUT_TO_LAND: (UpgradeStage | undefined)[] = ["rebasing", "ci", "queued"];

/**
 * One for each base, and none while another upgrade is about to land there, since that would undo the rebase. Asking
 * all at once would cost a CI run for each that is left, after each merge.
 */
export function nextToRebase(rows: Row[]): Row[] {
  return [...Map.groupBy(rows, ({ baseRef }) => baseRef).values()].flatMap((onBase) => {
    if (onBase.some(({ upgrade }) => ABOUT_TO_LAND.includes(upgrade?.stage))) return [];

    const due = onBase.filter(({ upgrade }) => upgrade?.stage === "rebase-due");
    return due.sort((left, right) => (left.upgrade?.since ?? 0) - (right.upgrade?.since ?? 0)).slice(0, 1);
  });
}

export function shownOrder({ repo, agent, at, maxStep, ended }: KeptOrder): UpgradeOrder {
  return { repo: repo.name, agent: agentName(agent), since: at, maxStep, ended };
}

export function listedUpgrades(rows: Row[]): ListedUpgrade[] {
  return rows.flatMap(({ repo, number, title, upgrade }) =>
    upgrade
      ? { repo: repo.name, number, title, stage: upgrade.stage, detail: upgrade.detail, since: upgrade.since }
      : [],
  );
}

/** One list of several, with the most urgent upgrades alone. */
export function joined(lists: UpgradeList[]): UpgradeList {
  const upgrades = lists
    .flatMap((list) => list.upgrades)
    .sort((left, right) => urgencyOf(left.stage) - urgencyOf(right.stage) || left.since - right.since);

  return {
    orders: lists.flatMap(({ orders }) => orders).sort((left, right) => left.repo.localeCompare(right.repo)),
    upgrades: upgrades.slice(0, UPGRADES_LISTED),
    total: lists.reduce((sum, { total }) => sum + total, 0),
  };
}
