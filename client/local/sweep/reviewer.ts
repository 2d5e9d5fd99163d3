import type { Toolbox } from "../toolbox.ts";
import type { Flow } from "./flow.ts";
import { openPulls } from "./pulls.ts";

export interface Queue {
  pulls: { pr: string }[];
}

/** My review queue, and the pull requests that I have judged and may have to judge again. It only reads. */
export const reviewer: Flow = {
  async list(toolbox: Toolbox, repo) {
    const queue = await toolbox.json<Queue>("review_list", { repo });
    const underReview = await openPulls(toolbox.connection, { repo }, ({ labels }) => labels.includes("ai-review"));

    return [...queue.pulls.map(({ pr }) => pr), ...underReview];
  },

  async visit({ status, read }) {
    const { action, reason } = await read<{ action: string; reason: string }>("pr_watch", { pr: status.pr });
    if (action === "hold-for-human") return { state: "needs-person", next: reason };

    const queue = await read<Queue>("review_list", { repo: status.pr.split("#")[0] });
    if (action === "re-review" || queue.pulls.some(({ pr }) => pr === status.pr)) {
      return { state: "needs-agent", next: "Claim it with review_claim, and review it." };
    }

    return action === "wait" ? { state: "waiting", next: "Wait for the author's fix." } : undefined;
  },
};
