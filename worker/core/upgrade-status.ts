import { z } from "zod";
import { agentSchema } from "./agent.ts";
import type { Party } from "./reason.ts";

/** Most urgent first. `rebase-due` waits for the upgrades ahead of it, and `waiting` for anything else but CI. */
const UPGRADE_STAGES = ["person", "review", "queued", "ci", "rebasing", "rebase-due", "waiting"] as const;
export type UpgradeStage = (typeof UPGRADE_STAGES)[number];

/** How far a bot's pull request has come, under a standing order or since the gate refused it. */
export const upgradeStatusSchema = z.object({
  /** The agent that left the order, or whose call was refused. Its person answers for the upgrade. */
  agent: agentSchema,
  /** Names the order that the pull request knows of. */
  orderAt: z.number().optional(),
  stage: z.enum(UPGRADE_STAGES),
  detail: z.string(),
  since: z.number(),
});
export type UpgradeStatus = z.infer<typeof upgradeStatusSchema>;

export function urgencyOf(stage: UpgradeStage): number {
  return UPGRADE_STAGES.indexOf(stage);
}

/** Once an agent monitors a bot's pull request, it is that agent's work like any other. */
export function unmonitoredUpgrade(facts: { upgrade?: UpgradeStatus; monitors: unknown[] }): UpgradeStatus | undefined {
  return facts.monitors.length === 0 ? facts.upgrade : undefined;
}

/** Whose turn it is, where readiness would say the author's or a person's. A bot answers nothing. */
export function upgradeTurn({ stage, detail }: UpgradeStatus): { who: Party; next: string } | undefined {
  switch (stage) {
    case "person":
      return { who: "person", next: `Wait for a person to decide on this upgrade: ${detail}.` };
    case "review":
      return { who: "reviewer", next: "Wait for the review. A person then decides on this upgrade." };
    case "ci":
    case "rebasing":
    case "rebase-due":
      return { who: "ci", next: `Wait. A standing order takes this upgrade through the gate: ${detail}.` };
    default:
      return undefined;
  }
}
