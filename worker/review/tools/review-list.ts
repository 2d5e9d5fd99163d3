import { z } from "zod";
import { defineTool, repoInput } from "../../api/tool.ts";
import { Problem } from "../../core/problem.ts";
import { quote } from "../../core/text.ts";
import { accountOf, installationOf, retrying } from "../../durable/env.ts";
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
    const owners = only
      ? new Map([[only.ownerId, [only.id]]])
      : await retrying(async () => accountOf(env, agent).access.visibleIds(agent.name));
    const lists = [...owners].map(([ownerId, ids]) =>
      retrying(async () => installationOf(env, { ownerId }).reviewQueue.waitingOn(reviewer, ids)),
    );

    const rows = (await Promise.all(lists)).flat().filter((row) => reviewer !== agent || !isOwnWork(row, agent));
    return { reviewer: reviewerName(reviewer), ...queueOf(rows, input.offset ?? 0) };
  },
});
