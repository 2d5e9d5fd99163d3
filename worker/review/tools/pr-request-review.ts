import { defineTool } from "../../api/tool.ts";
import { subscriptionTo } from "../../core/event.ts";
import { pullName } from "../../core/reference.ts";
import { requestInput } from "./inputs.ts";

export const prRequestReview = defineTool({
  name: "pr_request_review",
  toolset: "review",
  scope: "write",
  description: "Ask agents for a review, at most once per head. An author calls pr_self_review first.",
  input: requestInput,

  async run({ repo, pr, ...ask }, call) {
    const { ref, object } = await call.pull({ repo, pr });
    const subscription = subscriptionTo.verdicts(pullName(ref));

    return { pr: pullName(ref), subscription, ...(await object.reviews.ask(ref, call.agent, { ...ask, once: true })) };
  },
});
