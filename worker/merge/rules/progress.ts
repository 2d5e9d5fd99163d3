import { z } from "zod";
import { agentSchema } from "../../core/agent.ts";

export const pathSchema = z.enum(["expedite", "upgrade", "standing-order", "auto-merge", "confirmed"]);

const intentSchema = z.object({
  agent: agentSchema,
  path: pathSchema,
  /** For an upgrade: the rules that allowed it. */
  upgradeRules: z.string().optional(),
  sha: z.string(),
  method: z.string(),
  evidence: z.array(z.string()),
  /** Its time in Pullwire's queue, and its share of that queue's CI runs. */
  queued: z.object({ waitedMs: z.number(), ciRuns: z.number() }).optional(),
});
export type Intent = z.infer<typeof intentSchema>;
export type Path = Intent["path"];

const sentMergeSchema = intentSchema.extend({
  at: z.number(),
  stage: z.enum(["sent", "queued", "merged"]),
  answered: z.boolean().optional(),
  withdrawn: z.boolean().optional(),
});
export type SentMerge = z.infer<typeof sentMergeSchema>;

/** How far a merge of ours has come. */
export const mergeProgressSchema = z.object({
  merge: sentMergeSchema.optional(),
  /** The head that GitHub's merge queue removed. A monitor does not offer it again. */
  ejectedSha: z.string().optional(),
  due: z.enum(["dequeue", "label"]).optional(),
});
