import { z } from "zod";
import { failedBatchSchema } from "../../../core/merge-queue.ts";
import { repoRefSchema } from "../../../core/reference.ts";

/** One stay of one pull request in the queue of its base. */
const ticketSchema = z.object({ base: z.string(), number: z.number(), enteredAt: z.number() });

/** What a pull request has to say of its stay. */
const memberNewsSchema = z.discriminatedUnion("kind", [
  /** `head` is absent where the merge needed no test. */
  z.object({ kind: z.literal("merged"), sha: z.string().optional(), head: z.string().optional() }),
  z.object({ kind: z.literal("left"), detail: z.string().optional() }),
  /** The gate waits for something that passes by itself. */
  z.object({ kind: z.literal("waiting"), retryAt: z.number() }),
  z.object({ kind: z.literal("ready") }),
  /** It sees another tip of the base than the queue does. */
  z.object({ kind: z.literal("base-moved") }),
]);

/** What the queue has to say to a member. After any but `stuck`, it is out. */
const queueNewsSchema = z.object({
  kind: z.enum(["failed", "conflict", "removed", "left", "stuck"]),
  detail: z.string(),
  batch: failedBatchSchema.optional(),
  /** Set where a maintainer took it out. That is about the pull request, whichever stay it is in by now. */
  isOrder: z.boolean().optional(),
});

export const queueMessageSchema = z.object({ repo: repoRefSchema, ticket: ticketSchema, news: queueNewsSchema });
export const memberMessageSchema = z.object({ ticket: ticketSchema, news: memberNewsSchema });

/** What a batch or a build leaves on GitHub. With `sha`, its CI may still be running. */
export const leftoverSchema = z.object({
  repo: repoRefSchema,
  branch: z.string(),
  number: z.number().optional(),
  sha: z.string().optional(),
});

/** A merge, as the commit `sha`, whose tree is not the tested one. */
export const mismatchSchema = z.object({ repo: repoRefSchema, number: z.number(), sha: z.string() });

export type QueueMessage = z.infer<typeof queueMessageSchema>;
export type MemberMessage = z.infer<typeof memberMessageSchema>;
export type Leftover = z.infer<typeof leftoverSchema>;
export type Mismatch = z.infer<typeof mismatchSchema>;
export type Ticket = z.infer<typeof ticketSchema>;
export type MemberNews = z.infer<typeof memberNewsSchema>;
export type QueueNews = z.infer<typeof queueNewsSchema>;
