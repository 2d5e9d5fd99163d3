import type { Agent } from "../../core/agent.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { sameName } from "../../core/text.ts";
import type { BranchUpdate, ReviewRecords } from "./records.ts";

const MAX_UPDATES = 20;
const NO_COMMIT = /^0+$/;

export interface Push {
  before: string;
  after: string;
  userId?: number;
  forced: boolean;
}

/** How the head branch came to be, by GitHub's own account. */
export interface BranchHistory {
  /** Newest first. */
  pushes: Push[];
  /** The parents of each commit that the reviewer's `pr_stabilize` led to. */
  updates: (BranchUpdate & { parents: string[] })[];
}

export function withUpdate(records: ReviewRecords, update: BranchUpdate): ReviewRecords {
  return { ...records, updates: [...(records.updates ?? []), update].slice(-MAX_UPDATES) };
}

/** The pushes that can have brought the pull request's commits, or nothing where the list does not reach that far. */
function pushesBehind(pull: Snapshot, pushes: Push[]): Push[] | undefined {
  const shas = new Set(pull.commits.map(({ sha }) => sha));
  const leavesBase = ({ before, after, forced }: Push): boolean =>
    !forced && shas.has(after) && !shas.has(before) && !pull.truncated.includes("commits");

  const last = pushes.findIndex(({ after }) => after === pull.headSha);
  const first = pushes.findIndex((push, index) => index >= last && (NO_COMMIT.test(push.before) || leavesBase(push)));
  return last === -1 || first === -1 ? undefined : pushes.slice(last, first + 1);
}

/** Another push can overtake an update, so the commit must also be GitHub's own merge of something in the base. */
function isCleanUpdate(
  { commits, truncated }: Snapshot,
  { before, after, parents }: BranchHistory["updates"][number],
): boolean {
  const [head, base] = parents;
  const merge = commits.find(({ sha }) => sha === after);
  const isFromBase = parents.length === 2 && !truncated.includes("commits") && !commits.some(({ sha }) => sha === base);

  return head === before && isFromBase && merge?.signedByGitHub === true;
}

/**
 * Why this login may not approve, if it may not. A commit's author can be forged, so it only ever counts against a
 * reviewer. A push counts even once it is overwritten, since a rebase keeps its content.
 */
export function whyOwnWork(pull: Snapshot, history: BranchHistory, { userId, login }: Agent): string | undefined {
  const clean = new Set(history.updates.filter((update) => isCleanUpdate(pull, update)).map(({ after }) => after));
  const pushes = pushesBehind(pull, history.pushes);

  const pushed = pushes?.some((push) => push.userId === userId && !clean.has(push.after));
  const wrote = pull.commits.some(({ sha, authorLogin = "" }) => sameName(authorLogin, login) && !clean.has(sha));
  if (pushed || wrote) return `${login} has commits in it`;

  return pushes ? undefined : "GitHub does not say who pushed its commits";
}
