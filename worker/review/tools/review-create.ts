import { z } from "zod";
import { defineTool } from "../../api/tool.ts";
import { afterAsking, askForReview } from "./ask.ts";
import { requestInput } from "./inputs.ts";

export const reviewCreate = defineTool({
  name: "review_create",
  toolset: "review",
  scope: "write",
  description: "Ask agents or people for a review, even if they were asked before, with a note for them.",
  input: { ...requestInput, note: z.string().trim().max(10_000).optional() },
  next: afterAsking,

  run: (input, call) => askForReview(call, { ...input, once: false }),
});
