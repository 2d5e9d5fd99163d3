import { z } from "zod";
import { agentSchema } from "../../core/agent.ts";
import { reasonSchema } from "../../core/reason.ts";
import { orderSchema } from "./order.ts";

const time = z.number();

/** What a bot's pull request has done under its repository's standing order. */
export const orderProgressSchema = z.object({
  order: orderSchema.optional(),
  /** The head whose turn it is to be rebased. */
  rebaseSha: z.string().optional(),
  rebaseAsked: z.object({ sha: z.string(), at: time }).optional(),
  /** The head for which the reviews of `require.agentReviews` were asked. */
  reviewAskedSha: z.string().optional(),
  /** The last time that the gate judged it, and under what. */
  judged: z.object({ sha: z.string(), orderAt: time, terms: z.string() }).optional(),
  /** What then stood in the way, where the snapshot does not show it: an alert, say, or GitHub's own refusal. */
  obstacle: z.object({ reasons: z.array(reasonSchema), situation: z.string(), tries: z.number(), at: time }).optional(),
});
export type OrderProgress = z.infer<typeof orderProgressSchema>;

/** An upgrade that the gate will not take, and so passes on. */
export const referralSchema = z.object({
  agent: agentSchema,
  /** The same after a rebase, so that nobody is asked twice about the same steps. */
  key: z.string(),
  detail: z.string(),
  /** What to tell the policy's reviewers, until they have been asked. */
  note: z.string().optional(),
});
export type Referral = z.infer<typeof referralSchema>;
