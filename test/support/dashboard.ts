import type { Pull } from "../../sandbox/demo/pull.ts";
import type { Agent } from "./agent.ts";

export async function requestReview(author: Agent, pull: Pull, reviewers: string[]): Promise<void> {
  const text = "Enough words to pass for a self-review.";
  const account = { whatChanged: text, howVerified: text, whyReady: text };

  await author.call("pr_self_review", { ...pull.ref, reviewedSha: pull.headSha, ...account });
  await author.call("pr_request_review", { ...pull.ref, reviewers });
}

/** A finding that blocks, on the first line of a file. */
export function blocker(path: string, text = "The figure is wrong"): object {
  const grounds = { severity: "high", confidence: "confirmed", scope: "introduced", status: "open", blocking: true };

  return { id: "wrong", title: text, evidence: text, remediation: text, path, line: 1, ...grounds };
}
