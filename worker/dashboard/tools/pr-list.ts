import { z } from "zod";
import type { Call } from "../../api/call.ts";
import { defineTool, repoInput } from "../../api/tool.ts";
import { list } from "../../core/text.ts";
import { accountOf } from "../../durable/env.ts";
import { cursorInput, visibleRepositoriesOf } from "../routes/request.ts";
import { pageOf, type Slice } from "../rules/board.ts";
import { type BoardPull, STATES } from "../rules/entry.ts";
import { type Heard, listedPullOf, totalsOf } from "../rules/list.ts";

const PAGE_SIZE = 30;

async function lastHeard({ env }: Call, userIds: number[]): Promise<Heard[]> {
  const lists = await Promise.all(userIds.map(async (userId) => accountOf(env, { userId }).agentList.lastHeard()));

  return lists.flat();
}

export const prList = defineTool({
  name: "pr_list",
  toolset: "monitor",
  scope: "read",
  description:
    "Open pull requests, stalled ones first: whose turn, and when each monitor's agent was last heard from. " +
    "Adopt an orphan with pr_brief. Default repo: all.",
  input: {
    repo: repoInput.optional(),
    state: z.enum([...STATES, "stalled"]).optional(),
    cursor: cursorInput.optional(),
  },

  async run({ repo, ...filter }, call) {
    const query = { ...filter, limit: PAGE_SIZE };
    const repositories = await visibleRepositoriesOf(call, repo);
    const slices = await repositories.ask<Slice>((installation, repoIds) => installation.board.slice(repoIds, query));

    const { pulls, nextCursor, counts } = pageOf(slices, query);
    const userIds = new Set(slices.flatMap(({ entries }) => entries.flatMap(({ monitorUsers = [] }) => monitorUsers)));
    const heard = await lastHeard(call, [...userIds]);
    const missing = repositories.unavailable();

    return {
      pulls: pulls.map((json): BoardPull => JSON.parse(json)).map((pull) => listedPullOf(pull, heard)),
      counts: totalsOf(counts),
      nextCursor: nextCursor ?? undefined,
      incomplete: missing && `The pull requests of ${list(missing)} could not be listed. Ask again later.`,
    };
  },
});
