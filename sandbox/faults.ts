import { z } from "zod";

const probability = z.number().min(0).max(1).default(0);
const milliseconds = z.number().min(0).max(3_600_000).default(0);

export const faultSettings = z.strictObject({
  latencyMs: milliseconds,
  webhookDelayMs: milliseconds,
  rateLimited: z.boolean().default(false),
  secondaryRateLimited: z.boolean().default(false),
  failFields: z.array(z.string()).default([]),
  failMatching: z.array(z.string()).default([]),
  unknownKeys: z.array(z.string()).default([]),
  noStacks: z.boolean().default(false),
  skipRestack: z.boolean().default(false),
  asyncMergeDelayMs: milliseconds,
  timeOutAboveNodes: z.number().min(0).optional(),
  dropWebhooks: probability,
  duplicateWebhooks: probability,
  reorderWebhooks: probability,
  failRequests: probability,
  loseResponses: probability,
});

type Chance = "dropWebhooks" | "duplicateWebhooks" | "reorderWebhooks" | "failRequests" | "loseResponses";

export class Faults {
  active = faultSettings.parse({});

  strikes(fault: Chance): boolean {
    return Math.random() < this.active[fault];
  }
}
