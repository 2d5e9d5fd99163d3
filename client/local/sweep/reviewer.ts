import { reviewQueue } from "../review-queue.ts";
import type { Flow } from "./flow.ts";
import { openPulls } from "./pulls.ts";

/** My review queue, and the pull requests that I have judged and may have to judge again. It only reads. */
export const reviewer: Flow = {
  async list(toolbox, repo) {
    const [queue, underReview] = await Promise.all([
      reviewQueue(toolbox, { repo }),
      openPulls(toolbox.connection, { repo }, ({ labels }) => labels.includes("ai-review")),
    ]);

    return [...queue.map(({ pr }) => pr), ...underReview];
  },

  async visit({ status: { pr }, toolbox }) {
    const [{ action, reason }, queue] = await Promise.all([
      toolbox.json<{ action: string; reason: string }>("pr_watch", { pr }),
      reviewQueue(toolbox, { repo: pr.split("#")[0] }),
    ]);

    if (action === "hold-for-human") return { state: "needs-person", next: reason };
    if (action === "re-review" || queue.some((waiting) => waiting.pr === pr)) {
      return { state: "needs-agent", next: "Claim it with review_claim, and review it." };
    }

    return action === "wait" ? { state: "waiting", next: "Wait for the author's fix." } : undefined;
  },
};
