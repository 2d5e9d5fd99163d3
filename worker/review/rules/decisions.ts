import { type Agent, sameAgent } from "../../core/agent.ts";
import { type Review, verdictsOf } from "../../core/snapshot.ts";
import { abandonedClaim } from "./claims.ts";
import { blockersAmong } from "./finding.ts";
import type { Decision, Departure, Reviewer, ReviewFacts, ReviewRecords } from "./records.ts";
import { isSame, openRequests, openReReviews } from "./requests.ts";
import { blockingPositions, countChangesRequested, roundsOf, verdictBehind } from "./rounds.ts";

const MAX_DECISIONS = 500;

export function withDecision(records: ReviewRecords, decision: Decision): ReviewRecords {
  return { ...records, decisions: [...(records.decisions ?? []), decision].slice(-MAX_DECISIONS) };
}

/** The requests for changes on GitHub that rested on this finding, and rest on no other once it is decided. */
export function reviewsToDismiss({ pull, records }: ReviewFacts, decision: Decision): Review[] {
  const remaining = blockingPositions(withDecision(records, decision)).map(({ finding }) => finding.id);

  return verdictsOf(pull).filter((review) => {
    const ids = blockersAmong(verdictBehind(records, review)?.findings ?? []).map(({ id }) => id);
    const restsOnItAlone = ids.includes(decision.findingId) && !ids.some((id) => remaining.includes(id));

    return review.state === "changes-requested" && restsOnItAlone;
  });
}

export function withAnotherRound(records: ReviewRecords): ReviewRecords {
  return { ...records, roundLimit: countChangesRequested(roundsOf(records)) + 1 };
}

/** The agents that the review waits for, other than `successor`, as if they had just left. */
export function replacedReviewers(facts: ReviewFacts, successor: Reviewer): Departure[] {
  const at = facts.now - 1;
  const lapsed = abandonedClaim(facts)?.agent;
  const known: Agent[] = [...openReReviews(facts).map(({ verdict }) => verdict.agent), ...(lapsed ? [lapsed] : [])];

  const asked = openRequests(facts).flatMap(({ login, name, userId = 0, made }) =>
    made && !isSame(made, successor) ? { agent: { login, userId, name: name ?? "" }, at, last: !name } : [],
  );
  const others = known.filter(
    (agent) => !isSame(agent, successor) && !asked.some((one) => sameAgent(one.agent, agent)),
  );
  return [...asked, ...others.map((agent) => ({ agent, at, last: false }))];
}
