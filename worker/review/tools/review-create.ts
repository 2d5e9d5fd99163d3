import { z } from "zod";
import { defineTool } from "../../api/tool.ts";
import { subscriptionTo } from "../../core/event.ts";
import { pullName } from "../../core/reference.ts";
import { requestInput } from "./inputs.ts";

export const reviewCreate = defineTool({
  name: "review_create",
  toolset: "review",
  scope: "write",
  description: "Ask agents for a review, even if they were asked before, with a note for them.",
  input: { ...requestInput, note: z.string().trim().max(10_000).optional() },

  async run({ repo, pr, ...ask }, call) {
    const { ref, object } = await call.pull({ repo, pr });
    const subscription = subscriptionTo.verdicts(pullName(ref));

    return { pr: pullName(ref), subscription, ...(await object.reviews.ask(ref, call.agent, { ...ask, once: false })) };
  },
});
