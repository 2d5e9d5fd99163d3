import { isProblem } from "../../core/problem.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Review } from "../../core/snapshot.ts";
import { fitBody, reviewBody } from "../../review/rules/body.ts";
import { type ChangedFile, isInDiff, type LineComment } from "../../review/rules/change.ts";
import type { ReviewEvent } from "../../review/rules/records.ts";
import { type GitHub, pullParams } from "../client.ts";
import { restEntry, reviewState, withWriteId } from "../entries.ts";

const events = { approve: "APPROVE", "request-changes": "REQUEST_CHANGES", comment: "COMMENT" } as const;

export interface NewReview {
  sha: string;
  event: ReviewEvent;
  /** Where the whole is too long for GitHub, the longest paragraphs are cut. */
  paragraphs: string[];
  comments: LineComment[];
  /** From `readChange`. A comment on any line that these do not show goes into the body. */
  files: ChangedFile[];
  writeId: string;
}

/** Posts a review in one request. Neither a comment's place nor a text's length makes it fail. */
export async function postReview(github: GitHub, ref: PullRef, review: NewReview): Promise<Review> {
  const inline = review.comments.filter((comment) => isInDiff(comment, review.files));

  try {
    return await submit(github, ref, review, inline);
  } catch (error) {
    // GitHub refuses the whole review for one comment, and its diff can differ from ours once the base has moved.
    if (inline.length === 0 || !isProblem(error, "refused")) throw error;
    return submit(github, ref, review, []);
  }
}

async function submit(github: GitHub, ref: PullRef, review: NewReview, inline: LineComment[]): Promise<Review> {
  const { sha, event, paragraphs, writeId } = review;
  const outside = review.comments.filter((comment) => !inline.includes(comment));

  const { data } = await github.request("POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews", {
    ...pullParams(ref),
    commit_id: sha,
    event: events[event],
    body: withWriteId(reviewBody(paragraphs, outside), writeId),
    comments: inline.map(({ path, line, startLine = line, side = "RIGHT", body }) => ({
      path,
      line,
      side,
      ...(startLine !== line && { start_line: startLine, start_side: side }),
      body: withWriteId(fitBody([body]), writeId),
    })),
  });

  return { ...restEntry(data), state: reviewState(data.state), sha };
}
