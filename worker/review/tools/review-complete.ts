import { z } from "zod";
import { defineTool } from "../../api/tool.ts";
import { pullName } from "../../core/reference.ts";
import { EVENTS } from "../rules/records.ts";
import { afterReviewing, comment, reviewInput } from "./inputs.ts";

export const reviewComplete = defineTool({
  name: "review_complete",
  toolset: "review",
  scope: "write",
  cost: 1,
  description:
    "Post your review of the claimed commit. A new finding (20 at most) needs title, severity, confidence and scope; " +
    "each one still open needs its id and a status. Only a confirmed finding of medium or worse, introduced or a " +
    "regression, may be blocking. request-changes needs a blocking one; approve allows none.",
  input: { ...reviewInput, event: z.enum(EVENTS), comments: z.array(comment).max(100).optional() },
  next: afterReviewing,

  async run({ repo, pr, findings = [], comments = [], ...review }, call) {
    const { ref, object } = await call.pull({ repo, pr });

    return { pr: pullName(ref), ...(await object.reviews.submit(ref, call.agent, { ...review, findings, comments })) };
  },
});
