import { z } from "zod";
import { defineTool, repoInput } from "../../api/tool.ts";
import { Problem } from "../../core/problem.ts";
import { list, quote } from "../../core/text.ts";
import { accountOf, retrying } from "../../durable/env.ts";
import { askInstallations, byOwner } from "../../durable/installations.ts";
import { isOwnWork, queueOf } from "../rules/queue.ts";
import { parseReviewer, reviewerName } from "../rules/requests.ts";

export const reviewList = defineTool({
  name: "review_list",
  toolset: "review",
  scope: "read",
  description: "Open ai-review pull requests that wait on a reviewer (default: you), oldest first. Default repo: all.",
  input: {
    repo: repoInput.optional(),
    reviewer: z.string().trim().max(200).optional(),
    offset: z.number().int().min(0).optional(),
  },

  async run(input, call) {
    const { env, agent } = call;
    const reviewer = input.reviewer ? parseReviewer(input.reviewer) : agent;
    if (!reviewer)
      throw new Problem("input", `reviewer is "login" or "login/agent", not ${quote(input.reviewer ?? "")}.`);

    const only = input.repo === undefined ? undefined : await call.repo(input.repo);
    const { owners, unavailable } = only
      ? { owners: byOwner([only]), unavailable: [] }
      : await retrying(async () => accountOf(env, agent).access.visibleIds(agent.name));
    const { answers, failed } = await askInstallations(env, [...owners.keys()], ({ reviewQueue }, ownerId) =>
      reviewQueue.waitingOn(reviewer, owners.get(ownerId)?.repoIds ?? []),
    );

    const rows = answers.flatMap(({ rows }) => rows).filter((row) => reviewer !== agent || !isOwnWork(row, agent));
    const failedOwners = [...owners].flatMap(([ownerId, { name }]) => (failed.has(ownerId) ? name : []));
    const unlisted = [...unavailable, ...failedOwners, ...answers.flatMap(({ unlisted }) => unlisted)];
    const incomplete =
      unlisted.length > 0
        ? `Requests in ${list(unlisted)} could not be listed, and may be missing. Ask again later.`
        : undefined;

    const next = rows.length > 0 && reviewer === agent ? "Claim the first with review_claim." : undefined;
    return { reviewer: reviewerName(reviewer), ...queueOf(rows, input.offset ?? 0), incomplete, next };
  },
});
