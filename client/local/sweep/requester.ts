import type { Flow } from "./flow.ts";
import { openPulls } from "./pulls.ts";
import { afterGate, afterStabilizing, byTurn, isBlockedBy } from "./standings.ts";

/** The gate's reasons for which a change needs a review. */
const NOT_TRIVIAL = ["not-trivial", "guarded-path", "file-mode", "too-many-files", "too-many-lines"];

/** My open pull requests: stabilize, expedite what is trivial, and have the rest reviewed. */
export const requester: Flow = {
  list: async ({ connection }, repo) => openPulls(connection, { repo, author: (await connection.identity()).login }),

  async visit({ status, autonomy, act }) {
    if (isBlockedBy(status, "draft")) return { state: "needs-person", next: "It is a draft, so it was left alone." };

    const unsettled = byTurn(status) ?? afterStabilizing(await act("pr_stabilize"));
    if (unsettled) return unsettled;

    const gate = await act("pr_expedite", { autonomy });
    if (!gate.reasons?.some(({ code }) => NOT_TRIVIAL.includes(code))) return afterGate(gate);

    const request = await act("pr_request_review");
    if (request.status === "requested") return { state: "waiting", next: "Wait for the review." };
    if (request.status !== "self-review-required") return { state: "needs-person", next: status.next };

    return { state: "needs-agent", next: "Review the diff, then call pr_self_review and pr_request_review." };
  },
};
