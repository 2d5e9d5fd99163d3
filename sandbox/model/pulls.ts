import { found, invalid, invalidField } from "../errors.ts";
import { changedFiles, type FileChange } from "../git/diff.ts";
import { commitsBetween, contains, mergeBase } from "../git/history.ts";
import type { Commit } from "../git/objects.ts";
import type { Issue, Pull, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { announce, newTicket, record, setClosed, touch } from "./issues.ts";
import { leaveQueue } from "./merge-queue.ts";
import { requestCodeOwners } from "./review-requests.ts";
import { dismissStaleApprovals } from "./reviews.ts";

type Proposal = { title: string; body?: string | null; head: string; base: string; draft?: boolean };

export const listedFiles = 3000;
export const listedCommits = 250;

export const asPull = (issue: Issue | undefined): Pull | undefined => (issue?.kind === "pull" ? issue : undefined);
export const pullById = (world: World, id: number): Pull => found(asPull(world.db.issues.get(id)));
export const pullsOf = (world: World, repoId: number): Pull[] =>
  world.db.issues.of(repoId).filter((issue) => issue.kind === "pull");
export const openPulls = (world: World, repoId: number): Pull[] =>
  pullsOf(world, repoId).filter((pull) => !pull.closedAt);

export const baseTip = (world: World, pull: Pull): string => world.git(pull.repoId).tip(pull.baseRef) ?? pull.baseSha;
export const pullFiles = (world: World, pull: Pull, head = pull.headSha): Promise<FileChange[]> =>
  changedFiles(world.git(pull.repoId), pull.baseSha, head);
export const pullCommits = (world: World, pull: Pull): Commit[] =>
  commitsBetween(world.git(pull.repoId), pull.baseSha, pull.headSha);

function headOf(world: World, repo: Repo, head: string): { headRepoId: number; headRef: string; headSha: string } {
  const [headRef = "", owner = repo.owner] = head.split(":").reverse();
  const network = [repo, ...world.db.repos.all().filter(({ parentId }) => parentId === repo.id)];
  const source = network.find((each) => each.owner.toLowerCase() === owner.toLowerCase());
  const headSha = source && world.git(source.id).tip(headRef);
  if (!source || !headSha) throw invalidField("PullRequest", "head");
  return { headRepoId: source.id, headRef, headSha };
}

/** Returns the tip of the base, if this head may be proposed to it. */
function checkBase(
  world: World,
  repo: Repo,
  head: Pick<Pull, "headRepoId" | "headRef" | "headSha">,
  base: string,
): string {
  const git = world.git(repo.id);
  const tip = git.tip(base);
  if (!tip) throw invalidField("PullRequest", "base");

  const common = mergeBase(git, tip, head.headSha);
  if (!common) throw invalid("PullRequest", `The ${head.headRef} branch has no history in common with ${base}`);
  if (common === head.headSha) throw invalid("PullRequest", `No commits between ${base} and ${head.headRef}`);

  const isTwin = (pull: Pull): boolean =>
    pull.headRepoId === head.headRepoId && pull.headRef === head.headRef && pull.baseRef === base;
  if (openPulls(world, repo.id).some(isTwin)) {
    throw invalid("PullRequest", `A pull request already exists for ${repo.owner}:${head.headRef}.`);
  }
  return tip;
}

function publishHead(world: World, pull: Pull): void {
  world.git(pull.repoId).refs.set(`refs/pull/${pull.number}/head`, pull.headSha);
}

export function openPull(world: World, author: string, repo: Repo, proposal: Proposal): Pull {
  const head = headOf(world, repo, proposal.head);
  const baseSha = checkBase(world, repo, head, proposal.base);
  const { id } = world.db.issues.add({
    ...newTicket(world, author, repo, proposal),
    ...head,
    kind: "pull",
    draft: proposal.draft ?? false,
    baseRef: proposal.base,
    baseSha,
    lastPusher: author,
    requests: [],
  });

  const pull = pullById(world, id);
  publishHead(world, pull);
  announce(world, author, pull, "opened");
  requestCodeOwners(world, pull);
  return pull;
}

export function closePull(world: World, sender: string, pull: Pull): void {
  leaveQueue(world, sender, pull, "MANUAL");
  setClosed(world, sender, pull, true);
}

export function reopenPull(world: World, sender: string, pull: Pull): void {
  if (!pull.closedAt) return;
  if (pull.merge) throw invalid("PullRequest", "state cannot be changed. The pull request has been merged.");

  const headSha = world.git(pull.headRepoId).tip(pull.headRef);
  if (!headSha) throw invalid("PullRequest", `state cannot be changed. The ${pull.headRef} branch has been deleted.`);

  touch(world, pull, { headSha, baseSha: checkBase(world, world.repoOf(pull), { ...pull, headSha }, pull.baseRef) });
  publishHead(world, pull);
  setClosed(world, sender, pull, false);
}

export function markMerged(world: World, by: string, pull: Pull, sha: string): void {
  touch(world, pull, { merge: { sha, by } });
  record(world, by, pull, { type: "MergedEvent" });
  setClosed(world, by, pull, true);
}

export function changeBase(world: World, sender: string, pull: Pull, baseRef: string): void {
  if (baseRef === pull.baseRef) return;
  if (pull.closedAt) throw invalid("PullRequest", "Cannot change the base branch of a closed pull request.");

  const changes = { base: { ref: { from: pull.baseRef }, sha: { from: pull.baseSha } } };
  const baseSha = checkBase(world, world.repoOf(pull), pull, baseRef);
  leaveQueue(world, sender, pull, "MANUAL");
  record(world, sender, pull, { type: "BaseRefChangedEvent", from: pull.baseRef, to: baseRef });
  touch(world, pull, { baseRef, baseSha });
  announce(world, sender, pull, "edited", { changes });
  dismissStaleApprovals(world, sender, pull);
}

export function setDraft(world: World, sender: string, pull: Pull, draft: boolean): void {
  if (pull.draft === draft) return;

  leaveQueue(world, sender, pull, "MANUAL");
  touch(world, pull, { draft });
  record(world, sender, pull, { type: draft ? "ConvertToDraftEvent" : "ReadyForReviewEvent" });
  announce(world, sender, pull, draft ? "converted_to_draft" : "ready_for_review");
  requestCodeOwners(world, pull);
}

export function followHead(world: World, sender: string, pull: Pull, after: string | undefined): void {
  if (!after) {
    closePull(world, sender, pull);
    return;
  }

  const before = pull.headSha;
  const isReviewable = pull.sameDiff?.at(-1) !== after;
  leaveQueue(world, sender, pull, "MANUAL");
  touch(world, pull, { headSha: after, baseSha: baseTip(world, pull) });
  if (isReviewable) touch(world, pull, { lastPusher: sender, sameDiff: [] });
  publishHead(world, pull);
  if (!contains(world.git(pull.repoId), after, before)) {
    record(world, sender, pull, { type: "HeadRefForcePushedEvent", before, after });
  }

  announce(world, sender, pull, "synchronize", { before, after });
  if (isReviewable) dismissStaleApprovals(world, sender, pull);
  requestCodeOwners(world, pull);
}

/** A base that moves tells its pull requests nothing, unless it is gone or now holds their commits. */
export function followBase(world: World, sender: string, pull: Pull, tip: string | undefined): void {
  if (pull.closedAt) return;
  if (!tip) closePull(world, sender, pull);
  else if (contains(world.git(pull.repoId), tip, pull.headSha)) markMerged(world, sender, pull, tip);
}
