import { z } from "zod";
import { type Agent, agentName, agentSchema } from "./agent.ts";
import type { Policy } from "./policy.ts";
import type { Actor, Entry } from "./snapshot.ts";
import { sameName } from "./text.ts";

/** What an agent wrote through us, and so what an entry is beyond what GitHub knows of it. */
const purposeSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("reply") }),
  /** A comment on someone else's pull request: feedback like anyone's. */
  z.object({ kind: z.literal("comment") }),
  /** A review that the person confirmed. It is theirs, as if they had typed it on GitHub. */
  z.object({ kind: z.literal("own") }),
  /** A self-review, a proposal or the like: never feedback, and never reported. */
  z.object({ kind: z.literal("notice") }),
  /** `verdict` is the agent's, whichever state the review has on GitHub. One that `asks` nothing is not feedback. */
  z.object({ kind: z.literal("review"), verdict: z.string(), asks: z.boolean() }),
]);
export type Purpose = z.infer<typeof purposeSchema>;

/** By the hidden id of each write. */
export const authorshipSchema = z.record(z.string(), purposeSchema.and(z.object({ agent: agentSchema })));
export type Authorship = z.infer<typeof authorshipSchema>;
type Authored = Authorship[string];

/** Stands for the agent in what Pullwire writes by itself. Under which user that appears is known once it is posted. */
export const PULLWIRE: Agent = { userId: -1, login: "pullwire", name: "pullwire" };

/** Our record of the write that made this entry. */
export function recordOf(authorship: Authorship, { writeId, author }: Entry): Authored | undefined {
  const record = writeId && Object.hasOwn(authorship, writeId) ? authorship[writeId] : undefined;

  return record && [author.id, PULLWIRE.userId].includes(record.agent.userId) ? record : undefined;
}

/** Our record of this entry, where it is an agent's. */
export function authoredBy(authorship: Authorship, entry: Entry): Authored | undefined {
  const record = recordOf(authorship, entry);

  return record?.kind === "own" ? undefined : record;
}

/** The agent that wrote an entry, or else its login. */
export function writerOf(authorship: Authorship, entry: Entry): string {
  const agent = authoredBy(authorship, entry)?.agent;

  return agent ? agentName(agent) : entry.author.login;
}

/** Whether a person wrote it, and not a bot or an agent. */
export function isPersons(entry: Entry, { authorship, policy }: { authorship: Authorship; policy: Policy }): boolean {
  return !entry.author.bot && !authoredBy(authorship, entry) && !isListed(policy.knownAgentLogins, entry.author);
}

/** Whether a policy's list names this actor. A bot may be listed in any of its spellings; a person never as a bot. */
export function isListed(logins: readonly string[], actor: Pick<Actor, "login" | "bot">): boolean {
  const bare = actor.login.replace(/\[bot\]$/, "");
  const spellings = actor.bot ? [actor.login, bare, `app/${bare}`] : [actor.login];

  return logins.some((login) => spellings.some((spelling) => sameName(login, spelling)));
}
