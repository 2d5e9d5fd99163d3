import { type Agent, sameAgent } from "./agent.ts";
import { authoredBy } from "./authorship.ts";
import type { Evaluation } from "./evaluation.ts";
import type { Discussion } from "./feedback.ts";
import type { Reason } from "./reason.ts";
import type { Entry } from "./snapshot.ts";
import { list } from "./text.ts";

/** Why the person must confirm this resolution, if they must. GitHub and the gate count it as theirs. */
export function resolvingCaution(
  { thread, unanswered }: Discussion,
  evaluation: Evaluation,
  agent: Agent,
): Reason | undefined {
  const writer = (entry: Entry): Agent | undefined => authoredBy(evaluation.authorship, entry)?.agent;
  const people = (thread?.comments ?? []).filter((entry) => !entry.author.bot && !writer(entry));
  const logins = [...new Set(people.map(({ author }) => author.login))];

  if (logins.length > 0) return { code: "persons-thread", detail: `${list(logins)} wrote in this thread` };
  if (unanswered.every((entry) => sameAgent(writer(entry), agent))) return undefined;

  return { code: "feedback", detail: "the thread holds feedback that nobody has answered" };
}

/** A reply in a thread is a review to GitHub, and any review by a login clears that login's request. */
export function replyRefusal({ pull }: Evaluation, { userId, login }: Agent): Reason | undefined {
  if (!pull.requests.some((request) => request.userId === userId)) return undefined;

  const detail = `a reply in a thread would clear the request for ${login}'s review. Use comment, or finish the review`;
  return { code: "review-requested", detail };
}
