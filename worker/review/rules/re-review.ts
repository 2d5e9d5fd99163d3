import { sameAgent } from "../../core/agent.ts";
import { authoredBy } from "../../core/authorship.ts";
import type { Evaluation } from "../../core/evaluation.ts";
import { MINUTE } from "../../core/time.ts";
import { liveClaims } from "./claims.ts";
import { writerHasLeft } from "./departures.ts";
import { objectsNatively } from "./github-verdicts.ts";
import type { ReviewFacts, Verdict } from "./records.ts";
import { openRequests, openReReviews, overlaps } from "./requests.ts";
import { hasBlockers, isDisputed, lastOfEach, openPositions, repliesOf } from "./rounds.ts";
import { whyHeld } from "./watch.ts";

/** A reply is often "I will fix it". It is taken for a dispute once no push has followed for this long. */
const DISPUTE_WAIT = 5 * MINUTE;

type Facts = ReviewFacts & Pick<Evaluation, "ci" | "discussions">;

/** The verdicts that still stand in the way, and so need their writer again. */
export function objections(facts: ReviewFacts): Verdict[] {
  const blocking = new Set(openPositions(facts.records).flatMap(({ finding }) => (finding.blocking ? finding.id : [])));
  const stillBlocks = (verdict: Verdict): boolean =>
    hasBlockers({ findings: verdict.findings.filter(({ id }) => blocking.has(id)) });

  return lastOfEach(facts.records.verdicts).filter(
    (verdict) => !verdict.dismissed && (stillBlocks(verdict) || objectsNatively(facts, verdict.agent)),
  );
}

function isAlreadyBack(facts: ReviewFacts, { agent, id }: Verdict): boolean {
  const { headSha } = facts.pull;

  return (
    openReReviews(facts).some(({ verdictId }) => verdictId === id) ||
    liveClaims(facts).some((claim) => sameAgent(claim.agent, agent) && claim.sha === headSha) ||
    openRequests(facts).some((request) => overlaps(request, agent) && request.made?.sha === headSha)
  );
}

function isAnswered({ discussions, authorship }: Facts, { agent }: Verdict): boolean {
  return discussions
    .flatMap(({ unanswered }) => unanswered)
    .every((entry) => !sameAgent(authoredBy(authorship, entry)?.agent, agent));
}

function dueAt(facts: Facts, verdict: Verdict): number | undefined {
  if (writerHasLeft(facts.records, verdict)) return undefined;
  if (isAlreadyBack(facts, verdict) || !isAnswered(facts, verdict)) return undefined;

  const { pull, ci, now } = facts;
  if (verdict.sha !== pull.headSha) return ci.state === "passing" || ci.state === "none" ? now : undefined;

  const lastReply = repliesOf(facts).at(-1);
  return lastReply && isDisputed(facts, verdict) ? lastReply.createdAt + DISPUTE_WAIT : undefined;
}

/** When each reviewer who objects is to be asked again, if nothing changes. */
export function plannedRecalls(facts: Facts): { verdictId: string; at: number }[] {
  if (facts.pull.state !== "open" || whyHeld(facts)) return [];

  return objections(facts).flatMap((verdict) => {
    const at = dueAt(facts, verdict);
    return at === undefined ? [] : { verdictId: verdict.id, at };
  });
}
