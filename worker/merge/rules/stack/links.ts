import { z } from "zod";

/** What a pull request knows of its neighbours in a stack, and has told them. */
export const stackLinksSchema = z.object({
  /** The one that has been told that this is its child. */
  parent: z.number().optional(),
  children: z.array(z.number()),
  /** The stay in the merge queue, and the children, of the last invitation. */
  invited: z.string().optional(),
  /** The head that Pullwire last rebased it to. */
  rebasedTo: z.string().optional(),
});

const to = z.number();

export const stackMessageSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("child"), to, isChild: z.boolean() }),
  z.object({ kind: z.literal("invitation"), to, base: z.string() }),
]);
export type StackMessage = z.infer<typeof stackMessageSchema>;
