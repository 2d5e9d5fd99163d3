import { z } from "zod";
import { found } from "../errors.ts";
import { reviewCommentJson, reviewJson } from "../json/pulls.ts";
import type { Need } from "../model/access.ts";
import { pullById, pullsOf } from "../model/pulls.ts";
import * as model from "../model/reviews.ts";
import { commentsSeenBy, deleteReviewComment, editReviewComment, reply } from "../model/threads.ts";
import type { Pull, Review, ReviewComment, Role } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { commentInput, editorOf, updatedSince } from "./issues.ts";
import { bodyText, idParam, input, inRepo, list, onPull, ownedBy, type Request, repoRoutes } from "./request.ts";

export const reviews = repoRoutes();

const side = z.enum(["LEFT", "RIGHT"]).optional();
const event = z.enum(["APPROVE", "REQUEST_CHANGES", "COMMENT"]);
const newComment = commentInput.extend({
  path: z.string(),
  line: z.number().optional(),
  side,
  start_line: z.number().optional(),
  start_side: side,
  position: z.number().optional(),
  subject_type: z.enum(["line", "file"]).optional(),
});
const newReview = z.object({ commit_id: z.string(), body: bodyText, event, comments: z.array(newComment) }).partial();

type OnPull = { world: World; pull: Pull; sender: string };

function onReview(c: Request, need: Need, role: Role = "read"): OnPull & { review: Review } {
  const { world, caller, pull } = onPull(c, need, role);
  const review = found(model.reviewsSeenBy(world, caller.login, pull).find(({ id }) => id === idParam(c)));
  return { world, pull, review, sender: caller.login };
}

export function onReviewComment(c: Request, need: Need): OnPull & { comment: ReviewComment } {
  const { world, caller, repo } = inRepo(c, need, "read");
  const pull = ownedBy(repo, pullById(world, world.db.reviewComments.need(idParam(c)).pullId));
  const comment = found(commentsSeenBy(world, caller.login, pull).find(({ id }) => id === idParam(c)));
  return { world, pull, comment, sender: caller.login };
}

reviews.get("/pulls/:number/reviews", (c) => {
  const { world, caller, pull } = onPull(c, "pull_requests:read");
  return list(c, model.reviewsSeenBy(world, caller.login, pull), (review) => reviewJson(world, pull, review));
});

reviews.post("/pulls/:number/reviews", async (c) => {
  const { world, caller, pull } = onPull(c, "pull_requests:write", "read");
  return c.json(
    reviewJson(world, pull, await model.createReview(world, caller.login, pull, await input(c, newReview))),
  );
});

reviews.get("/pulls/:number/reviews/:id", (c) => {
  const { world, pull, review } = onReview(c, "pull_requests:read");
  return c.json(reviewJson(world, pull, review));
});

reviews.put("/pulls/:number/reviews/:id", async (c) => {
  const { world, pull, review } = onReview(c, "pull_requests:write");
  const { body } = await input(c, commentInput);
  model.editReview(world, editorOf(world, c.var.caller, pull, review.author), pull, review, body);
  return c.json(reviewJson(world, pull, review));
});

reviews.delete("/pulls/:number/reviews/:id", (c) => {
  const { world, pull, review } = onReview(c, "pull_requests:write");
  model.discardReview(world, review);
  return c.json(reviewJson(world, pull, review));
});

reviews.post("/pulls/:number/reviews/:id/events", async (c) => {
  const { world, pull, review } = onReview(c, "pull_requests:write");
  const given = await input(c, z.object({ event, body: bodyText.optional() }));
  model.submitReview(world, pull, review, given.event, given.body);
  return c.json(reviewJson(world, pull, review));
});

reviews.put("/pulls/:number/reviews/:id/dismissals", async (c) => {
  const { world, pull, review, sender } = onReview(c, "pull_requests:write", "write");
  const { message } = await input(c, z.object({ message: z.string() }));
  model.dismissReview(world, sender, pull, review, message);
  return c.json(reviewJson(world, pull, review));
});

reviews.get("/pulls/:number/reviews/:id/comments", (c) => {
  const { world, pull, review } = onReview(c, "pull_requests:read");
  const comments = world.db.reviewComments.of(pull.id).filter(({ reviewId }) => reviewId === review.id);
  return list(c, comments, (comment) => reviewCommentJson(world, pull, comment));
});

reviews.get("/pulls/:number{\\d+}/comments", (c) => {
  const { world, pull } = onPull(c, "pull_requests:read");
  const comments = updatedSince(c, commentsSeenBy(world, "", pull));
  if (c.req.query("direction") === "desc") comments.reverse();
  return list(c, comments, (comment) => reviewCommentJson(world, pull, comment));
});

reviews.on("POST", ["/pulls/:number/comments", "/pulls/:number/comments/:id/replies"], async (c) => {
  const { world, caller, pull } = onPull(c, "pull_requests:write", "read");
  const { body, in_reply_to } = await input(c, commentInput.extend({ in_reply_to: z.number().optional() }));
  const parentId = Number(c.req.param("id") ?? in_reply_to);
  if (parentId) {
    const parent = found(
      commentsSeenBy(world, "", pull).find(({ id }) => id === parentId),
      "Parent comment not found",
    );
    return c.json(reviewCommentJson(world, pull, reply(world, caller.login, pull, parent, body)), 201);
  }

  const { commit_id, ...given } = await input(c, newComment.extend({ commit_id: z.string() }));
  const review = await model.createReview(world, caller.login, pull, {
    commit_id,
    event: "COMMENT",
    comments: [given],
  });
  const comment = found(world.db.reviewComments.of(pull.id).find(({ reviewId }) => reviewId === review.id));
  return c.json(reviewCommentJson(world, pull, comment), 201);
});

reviews.get("/pulls/comments", (c) => {
  const { world, repo } = inRepo(c, "pull_requests:read");
  const comments = pullsOf(world, repo.id).flatMap((pull) => commentsSeenBy(world, "", pull));
  return list(
    c,
    updatedSince(c, comments).sort((a, b) => a.id - b.id),
    (comment) => reviewCommentJson(world, pullById(world, comment.pullId), comment),
  );
});

reviews.get("/pulls/comments/:id", (c) => {
  const { world, pull, comment } = onReviewComment(c, "pull_requests:read");
  return c.json(reviewCommentJson(world, pull, comment));
});

reviews.patch("/pulls/comments/:id", async (c) => {
  const { world, pull, comment } = onReviewComment(c, "pull_requests:write");
  const { body } = await input(c, commentInput);
  editReviewComment(world, editorOf(world, c.var.caller, pull, comment.author), pull, comment, body);
  return c.json(reviewCommentJson(world, pull, comment));
});

reviews.delete("/pulls/comments/:id", (c) => {
  const { world, pull, comment } = onReviewComment(c, "pull_requests:write");
  deleteReviewComment(world, editorOf(world, c.var.caller, pull, comment.author), pull, comment);
  return c.body(null, 204);
});
