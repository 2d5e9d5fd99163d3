import { type Agent, agentName } from "../../core/agent.ts";
import { isProblem, Problem, wasTurnedDown } from "../../core/problem.ts";
import { type Refusal, refusal } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import { withRequests } from "../../core/snapshot-edits.ts";
import { list, quoteAll, sameName } from "../../core/text.ts";
import { githubAs } from "../../durable/env.ts";
import type { LockToken } from "../../durable/lock.ts";
import { requestReviewers } from "../../github/reviews.ts";
import { hasReviewedHead, isAskedInPerson, type PersonOrTeam, parsePeople, withPeopleAsked } from "../rules/people.ts";
import type { ReturnedRequest } from "../rules/records.ts";
import { notOpen } from "../rules/refusals.ts";
import type { ReviewServices } from "./review-state.ts";

export type PeopleAsked = Refusal | { status: "requested" | "already-requested"; headSha: string; people: string[] };

/** Asks people and teams on GitHub, as a person would. With `once`, not those who have reviewed this head. */
export async function requestPeople(
  _held: LockToken,
  services: ReviewServices,
  ref: PullRef,
  agent: Agent,
  { people, once }: { people: string[]; once: boolean },
): Promise<PeopleAsked> {
  const facts = await services.reviewState.current(ref);
  const named = parsePeople(facts.pull, people);
  if (typeof named === "string") throw new Problem("input", named);

  const refused = refusal(notOpen(facts));
  if (refused) return refused;

  const wanted = named.filter((one) => !isAskedInPerson(facts, one) && !(once && hasReviewedHead(facts, one)));
  if (wanted.length > 0) await send(services, agent, wanted);

  const status = wanted.length > 0 ? "requested" : "already-requested";
  return { status, headSha: facts.pull.headSha, people: named.map(({ label }) => label) };
}

async function send(services: ReviewServices, agent: Agent, wanted: PersonOrTeam[]): Promise<void> {
  const { env, pull, reviewState, timeline } = services;
  const { returned } = reviewState.records;
  const logins = wanted.flatMap(({ name, isTeam }) => (isTeam ? [] : name));
  const teams = wanted.flatMap(({ name, isTeam }) => (isTeam ? name : []));
  const recordOf = (one: { name: string; userId?: number }): ReturnedRequest => ({
    ...one,
    asCodeOwner: false,
    by: agent,
    returnedAt: Date.now(),
  });

  // Recorded first, so that a read which overtakes the answer does not call their agents.
  reviewState.keep(
    withPeopleAsked(
      reviewState.records,
      logins.map((name) => recordOf({ name })),
    ),
  );

  const users = await requestReviewers(githubAs(env, agent), pull.ref, { logins, teams }).catch((error: unknown) => {
    if (wasTurnedDown(error)) reviewState.keep({ ...reviewState.records, returned });
    if (!isProblem(error, "refused")) throw error;
    throw new Problem("refused", `${error.message} Check the people: ${quoteAll(wanted.map(({ label }) => label))}.`);
  });

  const asked = [
    ...users.filter(({ name }) => logins.some((login) => sameName(login, name))),
    ...teams.map((name) => ({ name })),
  ];
  const detail = `Asked ${list(wanted.map(({ label }) => label))} for a review in person`;
  timeline.add({ kind: "review-requested", by: agentName(agent), detail });

  reviewState.keep(withPeopleAsked(reviewState.records, asked.map(recordOf)));
  pull.reader.apply(withRequests(asked.map((one) => ({ ...one, asCodeOwner: false }))));
}
