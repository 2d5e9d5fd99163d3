import { pageUrl } from "../json/issues.ts";
import { atLeast, roleOf } from "../model/access.ts";
import { teamOf } from "../model/review-requests.ts";
import { commentsSeenBy, currentLine, currentStartLine, inThread } from "../model/threads.ts";
import type { Pull, Review, ReviewComment, ReviewRequest } from "../state/records.ts";
import { actorNode, identity, teamNode, userNode } from "./actors.ts";
import { commitNode } from "./commit.ts";
import { type Node, paged, permit, type View } from "./fields.ts";
import { writingFields } from "./issue.ts";
import { pullNode } from "./pull.ts";

export function reviewerNode(view: View, pull: Pull, { kind, name }: ReviewRequest): Node | null {
  if (kind === "user") return actorNode(view, name);

  permit(view, view.world.repoOf(pull), "members:read");
  return teamNode(view, teamOf(view.world, pull, name));
}

export function reviewNode(view: View, pull: Pull, review: Review): Node {
  const { world } = view;
  return {
    ...identity("PullRequestReview", review.id),
    ...writingFields(view, pull, review),
    state: review.state,
    submittedAt: review.submittedAt,
    publishedAt: review.submittedAt,
    url: `${pageUrl(world, pull)}#pullrequestreview-${review.id}`,
    authorCanPushToRepository: () => atLeast(roleOf(world, review.author, world.repoOf(pull)), "write"),
    commit: () => commitNode(view, world.repoOf(pull), review.sha),
    pullRequest: () => pullNode(view, pull),
    comments: paged(
      () => world.db.reviewComments.of(pull.id).filter(({ reviewId }) => reviewId === review.id),
      (comment) => reviewCommentNode(view, pull, comment),
    ),
  };
}

function placeFields({ world }: View, pull: Pull, comment: ReviewComment): Record<string, unknown> {
  const { path, line, startLine, side, hunk } = comment.place;
  return {
    path,
    originalLine: line,
    startLine: () => currentStartLine(world, pull, comment),
    originalStartLine: startLine,
    diffSide: side,
    startDiffSide: startLine && side,
    diffHunk: hunk,
    subjectType: line ? "LINE" : "FILE",
    line: () => currentLine(world, pull, comment),
    outdated: () => line !== null && currentLine(world, pull, comment) === null,
  };
}

export function reviewCommentNode(view: View, pull: Pull, comment: ReviewComment): Node {
  const { world } = view;
  const review = world.db.reviews.need(comment.reviewId);
  const root = world.db.reviewComments.get(comment.replyTo);
  return {
    ...identity("PullRequestReviewComment", comment.id),
    ...writingFields(view, pull, comment),
    ...placeFields(view, pull, comment),
    url: `${pageUrl(world, pull)}#discussion_r${comment.id}`,
    state: review.state === "PENDING" ? "PENDING" : "SUBMITTED",
    publishedAt: review.submittedAt,
    originalCommit: () => commitNode(view, world.repoOf(pull), comment.sha),
    pullRequestReview: () => reviewNode(view, pull, review),
    pullRequest: () => pullNode(view, pull),
    replyTo: () => root && reviewCommentNode(view, pull, root),
  };
}

export function threadNode(view: View, pull: Pull, root: ReviewComment): Node {
  const place = placeFields(view, pull, root);
  return {
    ...identity("PullRequestReviewThread", root.id),
    ...place,
    isOutdated: place.outdated,
    isResolved: root.resolvedBy !== undefined,
    resolvedBy: () => userNode(view, root.resolvedBy),
    pullRequest: () => pullNode(view, pull),
    comments: paged(
      () => commentsSeenBy(view.world, view.caller.login, pull).filter((comment) => inThread(root, comment)),
      (comment) => reviewCommentNode(view, pull, comment),
    ),
  };
}
