import { unprocessable } from "../errors.ts";
import { reviewJson, simplePullJson } from "../json/pulls.ts";
import type { Pull, Review } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { rulesFor } from "./branch-rules.ts";
import { emitOn, record, rewritten, touch } from "./issues.ts";
import { speaksFor } from "./review-requests.ts";
import { announceReviewComment, type NewComment, placeComment } from "./threads.ts";

const states = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" } as const;
export type Verdict = keyof typeof states;
type NewReview = { commit_id?: string; body?: string; event?: Verdict; comments?: NewComment[] };

/** Only its author sees a review that has not been submitted. */
export const isVisibleTo = (login: string, review: Review): boolean =>
  review.state !== "PENDING" || review.author === login;

export const reviewsSeenBy = (world: World, login: string, pull: Pull): Review[] =>
  world.db.reviews.of(pull.id).filter((review) => isVisibleTo(login, review));

/** Each login's last verdict. A dismissal leaves none. */
export function standingVerdicts(world: World, pull: Pull): Review[] {
  const verdicts = world.db.reviews.of(pull.id).filter(({ state }) => state !== "PENDING" && state !== "COMMENTED");
  return [...new Map(verdicts.map((review) => [review.author, review])).values()].filter(
    ({ state }) => state !== "DISMISSED",
  );
}

function announceReview(
  world: World,
  sender: string,
  pull: Pull,
  review: Review,
  action: string,
  changes?: object,
): void {
  emitOn(world, `pull_request_review.${action}`, sender, pull, () => ({
    review: { ...reviewJson(world, pull, review), state: review.state.toLowerCase(), body: review.body || null },
    pull_request: simplePullJson(world, pull),
    changes,
  }));
}

function checkVerdict(author: string, pull: Pull, event: Verdict, hasContent: boolean): void {
  if (author === pull.author && event !== "COMMENT") {
    throw unprocessable(
      `Review Can not ${event === "APPROVE" ? "approve" : "request changes on"} your own pull request`,
    );
  }
  if (event !== "APPROVE" && !hasContent)
    throw unprocessable("Review You need to leave a comment indicating the requested changes.");
}

export function startReview(world: World, author: string, pull: Pull, sha: string, body = ""): Review {
  if (world.db.reviews.of(pull.id).some((review) => review.state === "PENDING" && review.author === author)) {
    throw unprocessable("User can only have one pending review per pull request");
  }
  return world.db.reviews.add({ ...world.dated(), pullId: pull.id, author, body, sha, state: "PENDING" });
}

export function submitReview(world: World, pull: Pull, review: Review, event: Verdict, body = review.body): void {
  if (review.state !== "PENDING") throw unprocessable("Can not submit a review that is not pending");
  const comments = world.db.reviewComments.of(pull.id).filter(({ reviewId }) => reviewId === review.id);
  checkVerdict(review.author, pull, event, body !== "" || comments.length > 0);

  world.db.reviews.update(review, { body, state: states[event], submittedAt: world.stamp() });
  touch(world, pull, { requests: pull.requests.filter((request) => !speaksFor(world, pull, review.author, request)) });
  announceReview(world, review.author, pull, review, "submitted");
  for (const comment of comments) announceReviewComment(world, review.author, pull, comment, "created");
}

/** A review is refused whole, so everything is checked before anything is saved. */
export async function createReview(world: World, author: string, pull: Pull, input: NewReview): Promise<Review> {
  const { event, body = "", comments = [] } = input;
  const sha = world.git(pull.repoId).resolve(input.commit_id ?? pull.headSha);
  if (!sha) throw unprocessable("The commitOID is not part of the pull request");
  if (event) checkVerdict(author, pull, event, body !== "" || comments.length > 0);

  const placed = await Promise.all(
    comments.map(async (comment) => ({ body: comment.body, place: await placeComment(world, pull, sha, comment) })),
  );
  const review = startReview(world, author, pull, sha, body);
  for (const comment of placed) {
    world.db.reviewComments.add({ ...world.dated(), ...comment, pullId: pull.id, reviewId: review.id, author, sha });
  }

  if (event) submitReview(world, pull, review, event);
  return review;
}

export function editReview(world: World, sender: string, pull: Pull, review: Review, body: string): void {
  const changes = { body: { from: review.body } };
  world.db.reviews.update(review, rewritten(world, body));
  if (review.state === "PENDING") return;

  touch(world, pull);
  announceReview(world, sender, pull, review, "edited", changes);
}

export function discardReview(world: World, review: Review): void {
  if (review.state !== "PENDING") throw unprocessable("Can not delete a non-pending pull request review");

  const { reviews, reviewComments } = world.db;
  for (const comment of reviewComments.of(review.pullId))
    if (comment.reviewId === review.id) reviewComments.remove(comment);
  reviews.remove(review);
}

export function dismissReview(world: World, sender: string, pull: Pull, review: Review, message: string | null): void {
  const previousState = review.state;
  if (previousState !== "APPROVED" && previousState !== "CHANGES_REQUESTED") {
    throw unprocessable(`Can not dismiss a ${previousState.toLowerCase()} pull request review`);
  }

  world.db.reviews.update(review, { state: "DISMISSED" });
  touch(world, pull);
  record(world, sender, pull, { type: "ReviewDismissedEvent", reviewId: review.id, previousState, message });
  announceReview(world, sender, pull, review, "dismissed");
}

export function dismissStaleApprovals(world: World, pusher: string, pull: Pull): void {
  if (!rulesFor(world, world.repoOf(pull), pull.baseRef).some(({ reviews }) => reviews?.dismissStale)) return;

  for (const review of world.db.reviews.of(pull.id)) {
    if (review.state === "APPROVED") dismissReview(world, pusher, pull, review, null);
  }
}
