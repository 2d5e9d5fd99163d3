import { z } from "zod";
import { agentSchema } from "../../core/agent.ts";

const intentSchema = z.object({
  agent: agentSchema,
  path: z.enum(["expedite", "upgrade", "auto-merge", "confirmed"]),
  sha: z.string(),
  method: z.string(),
  evidence: z.array(z.string()),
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
