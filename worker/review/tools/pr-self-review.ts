import { defineTool, pullInput, shaInput } from "../../api/tool.ts";
import { pullName } from "../../core/reference.ts";
import { prose } from "./inputs.ts";

export const prSelfReview = defineTool({
  name: "pr_self_review",
  toolset: "review",
  scope: "write",
  description: "As the author, record your own review of the head, before you request one. Each text: 20+ characters.",
  input: { ...pullInput, reviewedSha: shaInput, whatChanged: prose(20), howVerified: prose(20), whyReady: prose(20) },
  next: { recorded: "Ask for a review with pr_request_review." },

  async run({ repo, pr, reviewedSha, ...texts }, call) {
    const { ref, object } = await call.pull({ repo, pr });

    return { pr: pullName(ref), ...(await object.reviews.selfReview(ref, call.agent, reviewedSha, texts)) };
  },
});
