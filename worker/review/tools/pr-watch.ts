import { z } from "zod";
import { defineTool, pullInput } from "../../api/tool.ts";
import { pullName } from "../../core/reference.ts";
import type { Watch } from "../rules/re-review.ts";

const NEXT: Partial<Record<Watch["action"], string>> = {
  wait: "Stop here. An event says when you are needed again.",
  "hold-for-human": "Leave it to a person.",
  "re-review": "Claim it with review_claim, and review it again.",
};

export const prWatch = defineTool({
  name: "pr_watch",
  toolset: "review",
  scope: "read",
  description: "What is next after your verdict: abandoned, none, approved, wait, hold-for-human or re-review.",
  input: { ...pullInput, maxReviewRounds: z.number().int().min(1).optional().describe("Lowers the cap of 3") },

  async run(input, call) {
    const { ref, object } = await call.pull(input);
    const watch = await object.reviews.watch(ref, call.agent, input.maxReviewRounds);

    return { pr: pullName(ref), ...watch, next: NEXT[watch.action] };
  },
});
