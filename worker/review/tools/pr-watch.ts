import { z } from "zod";
import { defineTool, pullInput } from "../../api/tool.ts";
import { pullName } from "../../core/reference.ts";

export const prWatch = defineTool({
  name: "pr_watch",
  toolset: "review",
  scope: "read",
  description: "What is next after your verdict: abandoned, none, approved, wait, hold-for-human or re-review.",
  input: { ...pullInput, maxReviewRounds: z.number().int().min(1).optional().describe("Lowers the cap of 3") },

  async run(input, call) {
    const { ref, object } = await call.pull(input);

    return { pr: pullName(ref), ...(await object.reviews.watch(ref, call.agent, input.maxReviewRounds)) };
  },
});
