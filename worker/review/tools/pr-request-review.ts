import { defineTool } from "../../api/tool.ts";
import { afterAsking, askForReview } from "./ask.ts";
import { requestInput } from "./inputs.ts";

export const prRequestReview = defineTool({
  name: "pr_request_review",
  toolset: "review",
  scope: "write",
  description: "Ask agents or people for a review, at most once per head. An author calls pr_self_review first.",
  input: requestInput,
  next: afterAsking,

  run: (input, call) => askForReview(call, { ...input, once: true }),
});
