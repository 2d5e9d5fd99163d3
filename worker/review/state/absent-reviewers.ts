import { list, sameName } from "../../core/text.ts";
import { accountOf, type Env } from "../../durable/env.ts";
import type { Reviewer, ReviewFacts } from "../rules/records.ts";
import { hasSelfReviewed, openRequests, reviewerName } from "../rules/requests.ts";

async function canBeTaken(env: Env, facts: ReviewFacts, userId: number, name?: string): Promise<boolean> {
  const account = accountOf(env, { userId });

  for (const { agent, scopes } of await account.agents.all()) {
    const isMeant = name === undefined || sameName(agent.name, name);
    const mayReview = scopes.includes("write") && !hasSelfReviewed(facts, agent);
    if (isMeant && mayReview && (await account.agents.reaches(agent.name, facts.pull.repo))) return true;
  }

  return false;
}

/**
 * The open requests for these logins that no agent can take. Only someone with access to this repository can be
 * asked, and an agent without access counts as none, so the answer tells nothing of work elsewhere.
 */
export async function absentReviewers(env: Env, facts: ReviewFacts, among: Reviewer[]): Promise<Reviewer[]> {
  const absent = await Promise.all(
    openRequests(facts).map(async ({ login, name, userId, made }) => {
      if (!made || userId === undefined || !among.some((reviewer) => sameName(reviewer.login, login))) return [];

      return (await canBeTaken(env, facts, userId, name)) ? [] : [{ login, name }];
    }),
  );

  return absent.flat();
}

export function absenceNote(absent: Reviewer[]): string | undefined {
  if (absent.length === 0) return undefined;

  const cause = `No agent that can review here has signed in as ${list(absent.map(reviewerName))}.`;
  return `${cause} The request waits for one, so tell your user. To correct an agent's name, call review_create again.`;
}
