import { agentName } from "../../core/agent.ts";
import { isProblem, Problem, wasTurnedDown } from "../../core/problem.ts";
import { type Refusal, refusal } from "../../core/reason.ts";
import { withRequests } from "../../core/snapshot-edits.ts";
import { list, quoteAll, sameName } from "../../core/text.ts";
import { githubAs } from "../../durable/env.ts";
import { requestReviewers } from "../../github/reviews.ts";
import { hasReviewedHead, isAskedInPerson, type PersonOrTeam, parsePeople, withPeopleAsked } from "../rules/people.ts";
import { notOpen } from "../rules/refusals.ts";
import type { LockedCall } from "./review-state.ts";

export type PeopleAsk = { people: string[]; once: boolean };
export type PeopleAsked = Refusal | { status: "requested" | "already-requested"; headSha: string; people: string[] };

/** Asks people and teams on GitHub, as a person would. With `once`, not those who have reviewed this head. */
export async function requestPeople(call: LockedCall, { people, once }: PeopleAsk): Promise<PeopleAsked> {
  const facts = await call.reviewState.current(call.ref);
  const named = parsePeople(facts.pull, people);
  if (typeof named === "string") throw new Problem("input", named);

  const refused = refusal(notOpen(facts));
  if (refused) return refused;

  const wanted = named.filter((one) => !isAskedInPerson(facts, one) && !(once && hasReviewedHead(facts, one)));
  if (wanted.length > 0) await send(call, wanted);

  const status = wanted.length > 0 ? "requested" : "already-requested";
  return { status, headSha: facts.pull.headSha, people: named.map(({ label }) => label) };
}

async function send(call: LockedCall, wanted: PersonOrTeam[]): Promise<void> {
  const { env, agent, pull, reviewState, timeline } = call;
  const { returned } = reviewState.records;
  const logins = wanted.flatMap(({ name, isTeam }) => (isTeam ? [] : name));
  const teams = wanted.flatMap(({ name, isTeam }) => (isTeam ? name : []));
  const record = (people: { name: string; userId?: number }[]): void => {
    const requests = people.map((one) => ({ ...one, asCodeOwner: false, by: agent, returnedAt: Date.now() }));
    reviewState.keep(withPeopleAsked(reviewState.records, requests));
  };

  // Recorded first, so that a read which overtakes the answer does not call their agents.
  record(logins.map((name) => ({ name })));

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

  record(asked);
  pull.reader.apply(withRequests(asked.map((one) => ({ ...one, asCodeOwner: false }))));
}
