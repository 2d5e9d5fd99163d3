import type { Agent } from "./agent.ts";
import type { Blocker } from "./reason.ts";
import type { Actor, Snapshot } from "./snapshot.ts";
import { list } from "./text.ts";

/** More than these would be a crowd, in which nobody feels meant. */
const MAINTAINERS_NAMED = 8;

/** A user. Without `userId` it is a team, as `owner/slug`. */
export interface Person {
  login: string;
  userId?: number;
}

/** Why a person is the one who is named. */
export const CAPACITIES = [
  "reviewer",
  "requested-changes",
  "agent-owner",
  "reviewer-owner",
  "author",
  "maintainer",
] as const;
export type Capacity = (typeof CAPACITIES)[number];

/** Any one of `people` can act. There are none only while the maintainers are meant, and GitHub has not listed them. */
export interface Named {
  why: Capacity;
  people: Person[];
}

/** Who takes part in the review. */
export interface ReviewPeople {
  /** The people and teams whose own review is requested. */
  asked: (Person & { at?: number; by?: string })[];
  /** Those whose request for changes stands, and was not an agent's. */
  objectors: Person[];
  /** Those whose agents are asked to review, or have let a claim lapse. */
  reviewerOwners: Person[];
  /** The agents that have asked for a review. */
  requesters: Agent[];
}

export interface PeopleFacts {
  pull: Snapshot;
  monitors: { agent: Agent }[];
  reviewStatus: { people?: ReviewPeople };
  upgrade?: { agent: Agent };
  /** Absent until they have been needed once. */
  maintainers?: Person[];
}

export function personOf({ login, id }: Actor): Person {
  return { login, userId: id };
}

/** Bots and deleted accounts cannot be told anything. */
function group(why: Capacity, candidates: Person[] = []): Named | undefined {
  const reachable = candidates.filter(({ login, userId }) => userId !== 0 && !login.endsWith("[bot]"));
  const people = new Map(reachable.map(({ login, userId }) => [userId ?? login, { login, userId }]));

  return people.size > 0 ? { why, people: [...people.values()] } : undefined;
}

function maintainersOf({ maintainers = [] }: PeopleFacts): Named {
  return { why: "maintainer", people: maintainers.slice(0, MAINTAINERS_NAMED) };
}

/** Those whose agents are working on the change, or else those whose agents asked for its review or its upgrade. */
function agentOwners({ monitors, reviewStatus, upgrade }: PeopleFacts): Named | undefined {
  const monitoring = monitors.map(({ agent }) => agent);
  const asking = [...(reviewStatus.people?.requesters ?? []), ...(upgrade ? [upgrade.agent] : [])];

  return group("agent-owner", monitoring) ?? group("agent-owner", asking);
}

/** Who answers for the change when its agents do not go on. */
export function ownerOfWork(facts: PeopleFacts): Named {
  return agentOwners(facts) ?? group("author", [personOf(facts.pull.author)]) ?? maintainersOf(facts);
}

/** Whose agents should be reviewing it. */
export function ownersOfReview({ reviewStatus }: PeopleFacts): Named | undefined {
  return group("reviewer-owner", reviewStatus.people?.reviewerOwners);
}

/** The one rule that says who is meant when a person must act. `role` is the blocker's, and absent once it is ready. */
export function nameFor(facts: PeopleFacts, role: Blocker["role"]): Named {
  if (role === "maintainer") return maintainersOf(facts);
  if (role === "owner") return ownerOfWork(facts);

  const { pull, reviewStatus } = facts;
  // Whoever proposes a change from a fork can seldom merge it.
  const author = pull.headRepo === pull.repo.name ? [personOf(pull.author)] : [];

  return (
    group("reviewer", reviewStatus.people?.asked) ??
    group("requested-changes", reviewStatus.people?.objectors) ??
    agentOwners(facts) ??
    group("author", author) ??
    maintainersOf(facts)
  );
}

export function namesOf({ people }: Named): string {
  const names = people.map(({ login, userId }) => (userId === undefined ? `the team ${login}` : login));

  return names.length === 2 ? names.join(" or ") : list(names) || "a maintainer";
}

/** Whether an approval is what it needs, and those who are named are to find someone who gives it. */
export function lacksApprover({ why }: Named, role: Blocker["role"]): boolean {
  return role === "approver" && (why === "agent-owner" || why === "author");
}

const SOMEONE = /\ba (?:person|maintainer)\b(?!['’])/;

/** Advice is written about "a person" or "a maintainer". This says which. */
export function withNames(next: string, named: Named, role: Blocker["role"]): string {
  const names = namesOf(named);
  if (lacksApprover(named, role)) return `It needs an approval, and nobody is asked. Wait for ${names} to ask someone.`;

  return SOMEONE.test(next) ? next.replace(SOMEONE, () => names) : `${next} It waits for ${names}.`;
}
