import { z } from "zod";
import { defineTool, pullInput } from "../../api/tool.ts";
import { subscriptionTo } from "../../core/event.ts";
import { pullName } from "../../core/reference.ts";
import { accountOf } from "../../durable/env.ts";

export const reviewClaim = defineTool({
  name: "review_claim",
  toolset: "review",
  scope: "write",
  description:
    "Claim a review for 30 minutes: pins the head and returns the task. An anchor then calls review_complete, " +
    "an enricher review_enrich. Claim again to renew, or to pin a new head. After your verdict, it gives the diff since.",
  input: {
    ...pullInput,
    have: z.string().max(2000).optional().describe("From your last task, if you still have that: leaves out its texts"),
  },

  async run(input, call) {
    const { ref, object } = await call.pull(input);
    const cursor = await accountOf(call.env, call.agent).inbox.cursor();

    const pr = pullName(ref);
    return {
      pr,
      subscription: subscriptionTo.claim(pr),
      cursor,
      ...(await object.reviews.claim(ref, call.agent, input.have)),
    };
  },
});
