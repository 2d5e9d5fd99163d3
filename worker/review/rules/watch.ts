import type { Agent } from "../../core/agent.ts";
import { count, list, quoteAll, shortSha } from "../../core/text.ts";
import { peoplesObjections } from "./github-verdicts.ts";
import type { ReviewFacts, Verdict } from "./records.ts";
import { foreignRequests, isKnownAgent } from "./requests.ts";
import { countChangesRequested, hasBlockers, isDisputed, lastVerdictOf, MAX_ROUNDS, roundsOf } from "./rounds.ts";

export interface Watch {
  action: "abandoned" | "none" | "approved" | "wait" | "hold-for-human" | "re-review";
  reason: string;
  /** Since the caller's last verdict. */
  headMoved: boolean;
}

/** Why agents should leave the next round to a person, if they should. */
export function whyHeld(facts: ReviewFacts, maxRounds = MAX_ROUNDS): string | undefined {
  const spent = countChangesRequested(roundsOf(facts.records));
  if (spent >= Math.min(maxRounds, MAX_ROUNDS)) return `Changes were requested in ${count(spent, "round")}, the limit.`;

  const asked = foreignRequests(facts).filter(
    ({ name, asCodeOwner }) => !asCodeOwner && !isKnownAgent(facts.policy, name),
  );
  if (asked.length > 0) return `A person or team is asked to review: ${quoteAll(asked.map(({ name }) => name))}.`;

  const objectors = peoplesObjections(facts).map(({ author }) => author.login);
  return objectors.length > 0 ? `A person requests changes: ${list(objectors)}.` : undefined;
}

function decide(facts: ReviewFacts, mine: Verdict | undefined, maxRounds?: number): [Watch["action"], string] {
  const { pull } = facts;
  if (pull.state !== "open") return ["abandoned", `It is ${pull.state}.`];
  if (!mine || (mine.event === "comment" && !hasBlockers(mine))) return ["none", "You have no verdict here."];
  if (mine.dismissed) return ["hold-for-human", "Your verdict was dismissed."];

  const isCurrent = mine.sha === pull.headSha;
  if (mine.event === "approve") {
    return [
      "approved",
      `You approved ${isCurrent ? "this head" : `${shortSha(mine.sha)}, which is no longer the head`}.`,
    ];
  }
  if (isDisputed(facts, mine)) {
    return ["wait", "You requested changes at this head, and the author has replied. To reconsider, claim it again."];
  }
  if (isCurrent) return ["wait", "You requested changes at this head."];

  const held = whyHeld(facts, maxRounds);
  if (held) return ["hold-for-human", held];

  return ["re-review", `The head has moved since you requested changes at ${shortSha(mine.sha)}.`];
}

export function watch(facts: ReviewFacts, agent: Agent, maxRounds?: number): Watch {
  const mine = lastVerdictOf(facts.records, agent);
  const [action, reason] = decide(facts, mine, maxRounds);

  return { action, reason, headMoved: mine !== undefined && mine.sha !== facts.pull.headSha };
}
