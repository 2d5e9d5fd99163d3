import { z } from "zod";
import { defineTool, pullInput, shaInput } from "../../api/tool.ts";
import { strictObject } from "../../core/input.ts";
import { VERDICTS } from "../rules/own-review.ts";
import { linesInput, pathInput, textInput } from "./inputs.ts";
import { requestReview } from "./own-review.ts";

const comment = strictObject({ path: pathInput, ...linesInput, body: textInput.regex(/\S/, "must not be empty") });

export const submitPrReview = defineTool({
  name: "submit_pr_review",
  toolset: "human",
  scope: "write",
  description:
    "Posts a review as your person's own, once they confirm its exact text at the url that this gives. " +
    "pr_wait {launchId} gives the result. A changed text or head needs a new confirmation.",
  input: {
    ...pullInput,
    commitId: shaInput.describe("The head that was reviewed"),
    verdict: z.enum(VERDICTS),
    body: textInput.optional(),
    comments: z.array(comment).max(500).optional(),
  },
  run: (input, call) => requestReview(call, input),
});
