import type { View } from "../../../core/evaluation.ts";
import type { Reason } from "../../../core/reason.ts";
import { branchRules, conflicts, githubAgrees } from "./branch.ts";
import { checks } from "./checks.ts";
import type { Rail, Request } from "./facts.ts";
import { holds, holdsOf, notStacked, open, policy, whole } from "./holds.ts";
import { method } from "./method.ts";
import { changesRequested, feedback, reviews } from "./people.ts";

/** The rails of every merge, by any path. They judge the facts themselves, and never the ready label or `mark_ready`. */
const rails: Rail[] = [
  open,
  checks,
  conflicts,
  branchRules,
  githubAgrees,
  reviews,
  feedback,
  holds,
  policy,
  notStacked,
  method,
  whole,
];

export interface RailResult {
  rail: string;
  evidence: string;
  reasons: Reason[];
}

export function given(reasons: (Reason | false | undefined)[]): Reason[] {
  return reasons.flatMap((reason) => reason || []);
}

export function inspect(view: View, request: Request = {}): RailResult[] {
  const facts = { ...view, request };

  return rails.map((rail) => ({ rail: rail.name, evidence: rail.evidence(facts), reasons: given(rail.refuse(facts)) }));
}

/** Whether GitHub's own judgement is against the merge, and dates from before a write of ours, such as an approval. */
export function needsRereading(view: View): boolean {
  return view.pull.edited === true && githubAgrees.refuse({ ...view, request: {} }).some(Boolean);
}

/** What someone has said against merging it, as opposed to what it is still waiting for. */
export function objectionsTo(view: View): Reason[] {
  const blocker = view.standing.blockers.find(({ code }) => code === "review-blocker");

  return given([...holdsOf(view), changesRequested(view.pull), blocker]);
}

/** All that stands in the way of a merge. None means that it may go ahead. */
export function refusals(view: View, request: Request = {}): Reason[] {
  return inspect(view, request).flatMap(({ reasons }) => reasons);
}
