import type { Agent } from "../../core/agent.ts";
import { sameName } from "../../core/text.ts";
import { liveClaims } from "./claims.ts";
import type { Request, Reviewer, ReviewFacts, ReviewRecords } from "./records.ts";
import { abandonedRequests, foreignRequests, isLabelled, openRequests, overlaps, reviewerName } from "./requests.ts";
import { verdictsAt } from "./rounds.ts";

const MAX_REQUESTS = 200;

export function isSame(left: Reviewer, right: Reviewer): boolean {
  return sameName(reviewerName(left), reviewerName(right));
}

export function distinct(reviewers: Reviewer[]): Reviewer[] {
  return reviewers.filter((reviewer, index) => reviewers.findIndex((other) => isSame(other, reviewer)) === index);
}

export function needsSelfReview({ records, pull }: ReviewFacts, agent: Agent): boolean {
  return agent.userId === pull.author.id && records.selfReview?.sha !== pull.headSha;
}

function askedAtHead({ records: { asked }, pull }: ReviewFacts): Reviewer[] {
  return asked?.sha === pull.headSha ? asked.reviewers : [];
}

/** Whether the reviewer has been asked, is reviewing, or has answered at this head. */
export function isTakenCareOf(facts: ReviewFacts, reviewer: Reviewer): boolean {
  const { records, pull } = facts;
  const waiting = isLabelled(facts) ? openRequests(facts).filter(({ made, asCodeOwner }) => made || !asCodeOwner) : [];
  const working = [
    ...verdictsAt(records, pull.headSha),
    ...liveClaims(facts).filter(({ sha }) => sha === pull.headSha),
  ];

  return [...askedAtHead(facts), ...waiting, ...working.map(({ agent }) => agent)].some((other) =>
    overlaps(other, reviewer),
  );
}

/** GitHub takes no request for the author, and a request that someone made there stays theirs. */
function keptFor(facts: ReviewFacts, { login }: Reviewer): number | undefined {
  const { author } = facts.pull;
  if (sameName(login, author.login)) return author.id;

  return foreignRequests(facts).find(({ name }) => sameName(name, login))?.userId;
}

/** The requests to record. One that is still open on this head is repeated. */
export function requestsFor(facts: ReviewFacts, by: Agent, reviewers: Reviewer[]): Request[] {
  const sha = facts.pull.headSha;
  const open = openRequests(facts).flatMap(({ made }) => made ?? []);

  return reviewers.map((reviewer) => {
    const earlier = open.find((request) => isSame(request, reviewer));
    if (earlier?.sha === sha) return { ...earlier, repeated: { by, at: facts.now } };

    // GitHub keeps the first asker for as long as it shows the request.
    const first = earlier ?? abandonedRequests(facts).find((request) => isSame(request, reviewer))?.made;
    return { ...reviewer, by: first?.by ?? by, sha, at: facts.now, keptFor: keptFor(facts, reviewer) };
  });
}

export function withRequestsMade(records: ReviewRecords, made: Request[]): ReviewRecords {
  const others = records.requests.filter((request) => !made.some((one) => isSame(one, request)));

  return { ...records, requests: [...others, ...made].slice(-MAX_REQUESTS) };
}

/** As if these reviewers had never been asked. */
export function withoutRequests(records: ReviewRecords, reviewers: Reviewer[]): ReviewRecords {
  const stays = (reviewer: Reviewer): boolean => !reviewers.some((other) => isSame(other, reviewer));
  const { requests, asked } = records;

  return {
    ...records,
    requests: requests.filter(stays),
    asked: asked && { ...asked, reviewers: asked.reviewers.filter(stays) },
  };
}

export function withAsked(facts: ReviewFacts, sha: string, reviewers: Reviewer[]): ReviewRecords {
  return { ...facts.records, asked: { sha, reviewers: distinct([...askedAtHead(facts), ...reviewers]) } };
}
