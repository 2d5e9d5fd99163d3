import { type FileChange, totals } from "../git/diff.ts";
import { entryOf, queueMethod, queueOf } from "../model/merge-queue.ts";
import { askMergeable, baseRules, mergeState, reviewDecision } from "../model/mergeability.ts";
import { listedCommits, listedFiles, pullCommits, pullFiles } from "../model/pulls.ts";
import { reviewsSeenBy, standingVerdicts } from "../model/reviews.ts";
import { stackOf } from "../model/stacks.ts";
import { commentsSeenBy } from "../model/threads.ts";
import type { Pull, QueueEntry } from "../state/records.ts";
import { actorNode, identity } from "./actors.ts";
import { rollupNode } from "./checks.ts";
import { commitNode } from "./commit.ts";
import { among, behindAllowList, connection, type Node, type Paging, paged, type View } from "./fields.ts";
import { issueNode } from "./issue.ts";
import { refNode, repositoryNode, visibleRepo } from "./repository.ts";
import { reviewerNode, reviewNode, threadNode } from "./reviews.ts";
import { type TimelineFilter, timelineConnection } from "./timeline.ts";

const fileNode = ({ path, additions, deletions, status }: FileChange): object => ({
  path,
  additions,
  deletions,
  changeType: status === "removed" ? "DELETED" : status.toUpperCase(),
});

export function queueEntryNode(view: View, pull: Pull, entry: QueueEntry): Node {
  const { world } = view;
  return {
    ...identity("MergeQueueEntry", entry.id),
    state: entry.group ? "AWAITING_CHECKS" : "QUEUED",
    position: queueOf(world, pull).indexOf(entry) + 1,
    enqueuedAt: entry.enqueuedAt,
    enqueuer: () => actorNode(view, entry.by),
    headCommit: () => entry.group && commitNode(view, world.repoOf(pull), entry.group.sha),
    pullRequest: () => pullNode(view, pull),
  };
}

function mergeFields(view: View, pull: Pull): object {
  const { world } = view;
  const { merge } = pull;
  const entry = entryOf(world, pull);
  return {
    merged: merge !== undefined,
    mergedAt: merge && pull.closedAt,
    mergedBy: () => actorNode(view, merge?.by),
    mergeCommit: () => merge && commitNode(view, world.repoOf(pull), merge.sha),
    mergeable: () => {
      const isClean = askMergeable(world, pull);
      return isClean === undefined ? "UNKNOWN" : isClean ? "MERGEABLE" : "CONFLICTING";
    },
    mergeStateStatus: () => mergeState(world, pull, askMergeable(world, pull)),
    reviewDecision: () => reviewDecision(world, pull, baseRules(world, pull)),
    autoMergeRequest: null,
    isMergeQueueEnabled: () => queueMethod(world, pull) !== undefined,
    isInMergeQueue: entry !== undefined,
    mergeQueueEntry: () => entry && queueEntryNode(view, pull, entry),
  };
}

function changeFields(view: View, pull: Pull): object {
  const { world } = view;
  const repo = world.repoOf(pull);
  let changes: Promise<FileChange[]> | undefined;
  const files = (): Promise<FileChange[]> => (changes ??= pullFiles(world, pull));

  return {
    additions: async () => totals(await files()).additions,
    deletions: async () => totals(await files()).deletions,
    changedFiles: async () => (await files()).length,
    files: async (paging: Paging) => connection((await files()).slice(0, listedFiles), paging, fileNode),
    commits: (paging: Paging) => {
      const commits = pullCommits(world, pull);
      // GitHub lists 250 commits: the first ones, or the last when asked from that end.
      const listed = paging.last ? commits.slice(-listedCommits) : commits.slice(0, listedCommits);
      return {
        ...connection(listed, paging, ({ sha }) => ({ commit: commitNode(view, repo, sha) })),
        totalCount: commits.length,
      };
    },
  };
}

function reviewFields(view: View, pull: Pull): object {
  const { world, caller } = view;
  return {
    reviewRequests: paged(
      () => pull.requests,
      (request) => ({ asCodeOwner: request.asCodeOwner, requestedReviewer: () => reviewerNode(view, pull, request) }),
    ),
    reviews: (args: Paging & { states?: string[] | null; author?: string | null }) => {
      const reviews = reviewsSeenBy(world, caller.login, pull).filter(
        ({ state, author }) => among(args.states, state) && author === (args.author ?? author),
      );
      return connection(reviews, args, (review) => reviewNode(view, pull, review));
    },
    latestOpinionatedReviews: paged(
      () => standingVerdicts(world, pull),
      (review) => reviewNode(view, pull, review),
    ),
    reviewThreads: paged(
      () => commentsSeenBy(world, caller.login, pull).filter(({ replyTo }) => !replyTo),
      (root) => threadNode(view, pull, root),
    ),
  };
}

function stackNode({ world }: View, pull: Pull): Node | undefined {
  const stack = stackOf(world, pull);

  return (
    stack && {
      ...identity("PullRequestStack", stack.id),
      number: stack.number,
      baseRefName: stack.baseRef,
      size: stack.pullIds.length,
    }
  );
}

export function pullNode(view: View, pull: Pull): Node {
  const { world } = view;
  const repo = world.repoOf(pull);
  const source = visibleRepo(view, world.db.repos.get(pull.headRepoId));

  return {
    ...issueNode(view, pull),
    ...mergeFields(view, pull),
    ...changeFields(view, pull),
    ...reviewFields(view, pull),
    isDraft: pull.draft,
    maintainerCanModify: false,
    isCrossRepository: pull.headRepoId !== pull.repoId,
    headRefName: pull.headRef,
    headRefOid: pull.headSha,
    headRef: () => source && refNode(view, source, `refs/heads/${pull.headRef}`),
    headRepository: () => source && (behindAllowList(view, source.owner) ?? repositoryNode(view, source)),
    headRepositoryOwner: () => actorNode(view, world.db.repos.get(pull.headRepoId)?.owner),
    baseRefName: pull.baseRef,
    baseRefOid: pull.baseSha,
    baseRef: () => refNode(view, repo, `refs/heads/${pull.baseRef}`),
    baseRepository: () => repositoryNode(view, repo),
    stack: () => stackNode(view, pull),
    statusCheckRollup: () => rollupNode(view, repo, pull.headSha),
    timelineItems: (filter: TimelineFilter) => timelineConnection(view, pull, filter),
  };
}
