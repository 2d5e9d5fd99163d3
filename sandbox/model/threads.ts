import { unprocessable } from "../errors.ts";
import { type DiffLine, diffLines } from "../git/diff.ts";
import { textAt } from "../git/trees.ts";
import { nodeId } from "../json/ids.ts";
import { reviewCommentJson, simplePullJson } from "../json/pulls.ts";
import type { Place, Pull, ReviewComment } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emitOn, rewritten, touch } from "./issues.ts";
import { pullFiles } from "./pulls.ts";
import { isVisibleTo, startReview, submitReview } from "./reviews.ts";

export type NewComment = {
  body: string;
  path: string;
  line?: number;
  side?: Place["side"];
  start_line?: number;
  start_side?: Place["side"];
  position?: number;
  subject_type?: string;
};

export const commentsSeenBy = (world: World, login: string, pull: Pull): ReviewComment[] =>
  world.db.reviewComments.of(pull.id).filter(({ reviewId }) => isVisibleTo(login, world.db.reviews.need(reviewId)));

export const inThread = (root: ReviewComment, comment: ReviewComment): boolean =>
  (comment.replyTo ?? comment.id) === root.id;

export async function placeComment(world: World, pull: Pull, sha: string, comment: NewComment): Promise<Place> {
  const { path, side = "RIGHT", start_line: startLine = null } = comment;
  const file = (await pullFiles(world, pull, sha)).find((each) => each.path === path);
  if (!file) throw unprocessable("Path could not be resolved");
  if (comment.subject_type === "file") return { path, side, line: null, startLine: null, hunk: "" };

  const lines = diffLines(file.patch ?? "");
  const at = (line: number, on: Place["side"]): DiffLine | undefined =>
    lines.find(({ left, right }) => (on === "LEFT" ? left : right) === line);
  const end = comment.line ? at(comment.line, side) : lines.find(({ position }) => position === comment.position);
  if (!end) throw unprocessable("Line could not be resolved");

  const start = startLine ? at(startLine, comment.start_side ?? side) : undefined;
  if (startLine && !(start && start !== end && end.hunk.startsWith(start.hunk))) {
    throw unprocessable("Start line must precede the end line, and be part of the same hunk");
  }
  return {
    path,
    side: end.right ? side : "LEFT",
    line: comment.line ?? end.right ?? end.left ?? null,
    startLine,
    hunk: end.hunk,
  };
}

/** Where the commented line is at the head, or null once it has changed. */
export function currentLine(world: World, pull: Pull, { sha, place }: ReviewComment): number | null {
  if (sha === pull.headSha || place.line === null || place.side === "LEFT") return place.line;

  const linesAt = (commit: string): string[] => textAt(world.git(pull.repoId), commit, place.path)?.split("\n") ?? [];
  const text = linesAt(sha)[place.line - 1] ?? "";
  const lines = linesAt(pull.headSha);
  return lines[place.line - 1] === text ? place.line : lines.indexOf(text) + 1 || null;
}

/** A range moves with its last line. */
export function currentStartLine(world: World, pull: Pull, comment: ReviewComment): number | null {
  const { line, startLine } = comment.place;
  const current = currentLine(world, pull, comment);

  return current && line && startLine && startLine + current - line;
}

/** An outdated comment has no `line` in a reply, and a null one in a webhook. */
const sentJson = (world: World, pull: Pull, comment: ReviewComment): object => ({
  line: null,
  ...reviewCommentJson(world, pull, comment),
});

export function announceReviewComment(
  world: World,
  sender: string,
  pull: Pull,
  comment: ReviewComment,
  action: string,
  changes?: object,
): void {
  if (world.db.reviews.need(comment.reviewId).state === "PENDING") return;

  touch(world, pull);
  emitOn(world, `pull_request_review_comment.${action}`, sender, pull, () => ({
    comment: sentJson(world, pull, comment),
    pull_request: simplePullJson(world, pull),
    changes,
  }));
}

/** A reply arrives inside an empty review of its own, so it clears its author's review request. */
export function reply(world: World, author: string, pull: Pull, to: ReviewComment, body: string): ReviewComment {
  const review = startReview(world, author, pull, pull.headSha);
  const thread = { pullId: pull.id, sha: to.sha, place: to.place, replyTo: to.replyTo ?? to.id };
  const comment = world.db.reviewComments.add({ ...world.dated(), ...thread, reviewId: review.id, author, body });
  submitReview(world, pull, review, "COMMENT");
  return comment;
}

export function editReviewComment(
  world: World,
  sender: string,
  pull: Pull,
  comment: ReviewComment,
  body: string,
): void {
  const changes = { body: { from: comment.body } };
  world.db.reviewComments.update(comment, rewritten(world, body));
  announceReviewComment(world, sender, pull, comment, "edited", changes);
}

export function deleteReviewComment(world: World, sender: string, pull: Pull, comment: ReviewComment): void {
  const { reviewComments } = world.db;
  const [heir, ...rest] = reviewComments.of(pull.id).filter(({ replyTo }) => replyTo === comment.id);
  if (heir) reviewComments.update(heir, { replyTo: undefined, resolvedBy: comment.resolvedBy });
  for (const later of rest) reviewComments.update(later, { replyTo: heir?.id });

  reviewComments.remove(comment);
  announceReviewComment(world, sender, pull, comment, "deleted");
}

/** This leaves the pull request's `updatedAt` alone. */
export function setResolved(world: World, sender: string, pull: Pull, root: ReviewComment, isResolved: boolean): void {
  if (isResolved === (root.resolvedBy !== undefined)) return;

  world.db.reviewComments.update(root, { resolvedBy: isResolved ? sender : undefined });
  const comments = commentsSeenBy(world, "", pull).filter((comment) => inThread(root, comment));
  emitOn(world, `pull_request_review_thread.${isResolved ? "resolved" : "unresolved"}`, sender, pull, () => ({
    thread: {
      node_id: nodeId("PullRequestReviewThread", root.id),
      comments: comments.map((comment) => sentJson(world, pull, comment)),
    },
    pull_request: simplePullJson(world, pull),
  }));
}
