import { z } from "zod";
import { URGENCIES } from "../core/hint.ts";
import { pullKey, pullRefSchema } from "../core/reference.ts";
import type { ObjectContext } from "./base-object.ts";
import { pullRequestOf } from "./env.ts";
import { outbox } from "./schema.ts";

const queuedHint = z.object({
  pull: pullRefSchema,
  hint: z.object({
    urgency: z.enum(URGENCIES),
    sign: z
      .union([
        z.object({ kind: z.literal("base"), sha: z.string().optional() }),
        z.object({ kind: z.literal("context") }),
        z.object({ kind: z.literal("state"), state: z.literal("open") }),
      ])
      .optional(),
    keepsWatched: z.boolean().optional(),
    unindexed: z.boolean().optional(),
    delivery: z.string().optional(),
  }),
});
export type QueuedHint = z.infer<typeof queuedHint>;

const hints = outbox("hints", queuedHint, [
  ({ pull, hint }) => ({ pull, hint: { keepsWatched: hint.attends, ...hint } }),
]);

/** An entry for a schema. It lets an object hint at many pull requests at once, without waiting for them. */
export function hintSender(context: ObjectContext): (hints: QueuedHint[]) => void {
  const queue = hints(context)(({ pull, hint }) => pullRequestOf(context.env, pull).hint(pull, hint));

  return (messages) =>
    queue.sendAll(
      messages.map((message) => ({
        lane: pullKey(message.pull),
        slot: `${message.hint.urgency} ${message.hint.sign?.kind}`,
        message,
      })),
    );
}
