import { Unimplemented } from "../errors.ts";
import { contains } from "../git/history.ts";
import { nodeKey, rowId } from "../json/ids.ts";
import { authorize, grantedRepos, type Need } from "../model/access.ts";
import { enqueue, entryOf, leaveQueue } from "../model/merge-queue.ts";
import { asPull, setDraft } from "../model/pulls.ts";
import { pushRef } from "../model/pushes.ts";
import { stackOf } from "../model/stacks.ts";
import { commentsSeenBy, reply, setResolved } from "../model/threads.ts";
import type { Issue, Pull, ReviewComment } from "../state/records.ts";
import { userNode } from "./actors.ts";
import { rollupNode, suiteNode } from "./checks.ts";
import { commitNode } from "./commit.ts";
import { connection, type Node, type Paging, permit, resolved, typedError, type View } from "./fields.ts";
import { commentNode, issueNode } from "./issue.ts";
import { pullNode, queueEntryNode } from "./pull.ts";
import { repositoryNode, visibleRepo } from "./repository.ts";
import { reviewCommentNode, reviewNode, threadNode } from "./reviews.ts";

type Input<Key extends string> = { input: Record<Key, string> };
type RefUpdate = { name: string; beforeOid?: string; afterOid: string; force: boolean };
type Thread = { pull: Pull; root: ReviewComment };

const mostIds = 100;
const named = <T>(value: T | undefined, id: string): T => resolved(value, `a node with the global id of '${id}'`);

function visibleIssue(view: View, id: number | undefined): Issue | undefined {
  const { issues, repos } = view.world.db;
  const issue = issues.get(id);
  return visibleRepo(view, repos.get(issue?.repoId)) && issue;
}

const findPull = (view: View, id: string): Pull | undefined => asPull(visibleIssue(view, rowId("PullRequest", id)));

function findReviewComment(view: View, id: number | undefined): { pull: Pull; comment: ReviewComment } | undefined {
  const comment = view.world.db.reviewComments.get(id);
  const pull = asPull(visibleIssue(view, comment?.pullId));
  const isSeen = comment && pull && commentsSeenBy(view.world, view.caller.login, pull).includes(comment);
  return isSeen ? { pull, comment } : undefined;
}

function findThread(view: View, id: string): Thread | undefined {
  const first = findReviewComment(view, rowId("PullRequestReviewThread", id));
  return first && { pull: first.pull, root: first.comment };
}

function findOnCommit(view: View, id: string): Node | undefined {
  const commitKey = nodeKey("Commit", id);
  const [repoId, sha = ""] = (commitKey ?? nodeKey("StatusCheckRollup", id))?.split(":") ?? [];
  const repo = visibleRepo(view, view.world.db.repos.get(Number(repoId)));
  if (!repo || !view.world.git(repo.id).objects.is("commit", sha)) return undefined;

  return commitKey ? commitNode(view, repo, sha) : (rollupNode(view, repo, sha) ?? undefined);
}

function findNode(view: View, id: string): Node | undefined {
  const { db } = view.world;
  const pull = findPull(view, id);
  if (pull) return pullNode(view, pull);

  const repo = visibleRepo(view, db.repos.get(rowId("Repository", id)));
  if (repo) return repositoryNode(view, repo);

  const thread = findThread(view, id);
  if (thread) return threadNode(view, thread.pull, thread.root);

  const inline = findReviewComment(view, rowId("PullRequestReviewComment", id));
  if (inline) return reviewCommentNode(view, inline.pull, inline.comment);

  const suite = db.suites.get(rowId("CheckSuite", id));
  if (suite && visibleRepo(view, db.repos.get(suite.repoId))) return suiteNode(view, suite);

  const review = db.reviews.get(rowId("PullRequestReview", id));
  const reviewed = asPull(visibleIssue(view, review?.pullId));
  if (review && reviewed) return reviewNode(view, reviewed, review);

  const comment = db.comments.get(rowId("IssueComment", id));
  const issue = visibleIssue(view, comment?.issueId ?? rowId("Issue", id));
  return issue && (comment ? commentNode(view, issue, comment) : issueNode(view, issue));
}

export function queries(view: View): object {
  const node = async (id: string): Promise<Node> => named(findNode(view, id) ?? findOnCommit(view, id), id);
  return {
    viewer: () => ({
      ...userNode(view, view.caller.login),
      repositories: (args: Paging & Partial<Record<"affiliations" | "ownerAffiliations", string[]>>) => {
        if (args.affiliations?.length !== 3 || args.ownerAffiliations?.length !== 3)
          throw new Unimplemented("User.repositories with fewer than all affiliations");

        const repos = grantedRepos(view.world, view.caller, view.world.db.repos.all());
        return connection(repos, args, (repo) => repositoryNode(view, repo));
      },
    }),
    node: ({ id }: { id: string }) => node(id),
    nodes: ({ ids }: { ids: string[] }) => {
      if (ids.length > mostIds)
        throw typedError(
          "ARGUMENT_LIMIT",
          `You may not provide more than ${mostIds} node ids; you provided ${ids.length}.`,
        );
      return ids.map(node);
    },
    repository: ({ owner, name }: { owner: string; name: string }) => {
      const repo = visibleRepo(view, view.world.findRepo(`${owner}/${name}`));
      return repositoryNode(view, resolved(repo, `a Repository with the name '${owner}/${name}'`));
    },
  };
}

export function mutations(view: View): object {
  const { world, caller } = view;
  const allow = (pull: Pull, need: Need, isOpenToReaders = caller.login === pull.author): void =>
    authorize(world, caller, world.repoOf(pull), need, isOpenToReaders ? "read" : "write");

  const resolveThread =
    (isResolved: boolean) =>
    ({ input }: Input<"threadId">): object => {
      const { pull, root } = named(findThread(view, input.threadId), input.threadId);
      allow(pull, "pull_requests:write");
      permit(view, world.repoOf(pull), "contents:write");
      setResolved(world, caller.login, pull, root, isResolved);
      return { thread: threadNode(view, pull, root) };
    };

  const markDraft =
    (isDraft: boolean) =>
    ({ input }: Input<"pullRequestId">): object => {
      const pull = named(findPull(view, input.pullRequestId), input.pullRequestId);
      allow(pull, "pull_requests:write");
      setDraft(world, caller.login, pull, isDraft);
      return { pullRequest: pullNode(view, pull) };
    };

  return {
    resolveReviewThread: resolveThread(true),
    unresolveReviewThread: resolveThread(false),
    convertPullRequestToDraft: markDraft(true),
    markPullRequestReadyForReview: markDraft(false),

    addPullRequestReviewThreadReply: ({ input }: Input<"pullRequestReviewThreadId" | "body">) => {
      const { pull, root } = named(findThread(view, input.pullRequestReviewThreadId), input.pullRequestReviewThreadId);
      allow(pull, "pull_requests:write", true);
      return { comment: reviewCommentNode(view, pull, reply(world, caller.login, pull, root, input.body)) };
    },

    enqueuePullRequest: async ({ input }: Input<"pullRequestId"> & { input: { expectedHeadOid?: string } }) => {
      const pull = named(findPull(view, input.pullRequestId), input.pullRequestId);
      allow(pull, "contents:write", false);
      if (stackOf(world, pull))
        throw typedError(
          "UNPROCESSABLE",
          "This pull request is part of a stack and must be merged using the asynchronous merge REST API.",
        );

      return {
        mergeQueueEntry: queueEntryNode(view, pull, await enqueue(world, caller.login, pull, input.expectedHeadOid)),
      };
    },

    updateRefs: ({ input }: Input<"repositoryId"> & { input: { refUpdates: RefUpdate[] } }) => {
      const {
        repositoryId: id,
        refUpdates: [update, another],
      } = input;
      const repo = named(visibleRepo(view, world.db.repos.get(rowId("Repository", id))), id);
      authorize(world, caller, repo, "contents:write");

      const git = world.git(repo.id);
      const before = update && git.refs.get(update.name);
      if (!before || another) throw new Unimplemented("updateRefs for anything but one ref that exists");
      if (before !== (update.beforeOid ?? before) || !(update.force || contains(git, update.afterOid, before)))
        throw typedError("UNPROCESSABLE", `${update.name} could not be updated`);

      pushRef(world, caller, repo, update.name, update.afterOid, 422);
      return {};
    },

    dequeuePullRequest: ({ input }: Input<"id">) => {
      const pull = named(findPull(view, input.id), input.id);
      allow(pull, "contents:write", false);
      const entry = entryOf(world, pull);
      if (!entry) throw typedError("UNPROCESSABLE", "Pull request is not in the merge queue");

      const mergeQueueEntry = queueEntryNode(view, pull, entry);
      leaveQueue(world, caller.login, pull, "MANUAL");
      return { mergeQueueEntry };
    },
  };
}
