import { z } from "zod";
import { CAPACITIES, type Named } from "../../core/people.ts";
import { repoRefSchema } from "../../core/reference.ts";
import { STALL_CODES } from "../../core/stall.ts";

/** Most urgent first. */
export const NEED_KINDS = [
  "confirmation",
  "review-link",
  "queue",
  "review-limit",
  "job",
  "stall",
  "review",
  "turn",
] as const;
export type NeedKind = (typeof NEED_KINDS)[number];

const addresseeSchema = z.object({ login: z.string(), userId: z.number(), why: z.enum(CAPACITIES) });
export type Addressee = z.infer<typeof addresseeSchema>;

const findingSchema = z.object({ id: z.string(), by: z.string(), title: z.string(), evidence: z.string().optional() });

/** Something that waits for a person. Any one of `people` can end it. */
export const needSchema = z.object({
  /** Names what it is about. A need that ends and comes back for the same reason has the same cause. */
  cause: z.string(),
  kind: z.enum(NEED_KINDS),
  people: z.array(addresseeSchema),
  /** In place of people, as `owner/slug`. Only the repository's channels hear of it. */
  team: z.string().optional(),
  since: z.number(),
  /** Whose act began it: a login, or `login/agent`. Absent where time, CI or GitHub did. */
  by: z.string().optional(),
  /** Only someone who may see this repository may learn of the need. A review of uploaded code has none. */
  repo: repoRefSchema.optional(),
  number: z.number().optional(),
  /** For people, in our own words and with no full stop. */
  what: z.string(),
  /** Someone else's text, such as the pull request's title. */
  title: z.string().optional(),
  /** The page of the dashboard on which to act. */
  path: z.string(),
  /** The pull request on GitHub. */
  url: z.string().optional(),

  // What the actions of each kind need.
  stall: z.enum(STALL_CODES).optional(),
  hasMonitor: z.boolean().optional(),
  findings: z.array(findingSchema).optional(),
  job: z.object({ id: z.string(), kind: z.enum(["review", "fix"]) }).optional(),
  queue: z.object({ base: z.string(), paused: z.boolean() }).optional(),
});
export type Need = z.infer<typeof needSchema>;

/** All that one source needs now. */
export const needsUpdateSchema = z.object({ source: z.string(), needs: z.array(needSchema) });
export type NeedsUpdate = z.infer<typeof needsUpdateSchema>;

/** For a source in a person's own account. It calls what `follow` gives after each change. */
export interface NeedFollower {
  follow(source: string, list: () => Need[]): () => void;
}

/** We cannot see who is in a team, so none of its members is addressed. */
export function addressees({ why, people }: Named): Addressee[] {
  return people.flatMap(({ login, userId }) => (userId === undefined ? [] : { login, userId, why }));
}

export function needsOf(userId: number, needs: Need[]): Need[] {
  return needs.flatMap((need) => {
    const person = need.people.find((one) => one.userId === userId);
    return person ? { ...need, people: [person] } : [];
  });
}
