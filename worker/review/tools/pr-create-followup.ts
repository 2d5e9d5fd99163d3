import { z } from "zod";
import { defineTool, pullInput, shaInput } from "../../api/tool.ts";
import { pullName } from "../../core/reference.ts";
import { findingId, prose } from "./inputs.ts";

export const prCreateFollowup = defineTool({
  name: "pr_create_followup",
  toolset: "review",
  scope: "write",
  description: "As the author, file the pull request's one follow-up issue, for findings that belong in later work.",
  input: {
    ...pullInput,
    reviewedSha: shaInput,
    title: prose(5).max(256),
    problem: prose(20),
    rationale: prose(20).describe("Why not in this pull request"),
    acceptanceCriteria: z.array(prose(5)).min(1).max(50),
    findingIds: z.array(findingId).min(1).max(100),
  },

  async run({ repo, pr, reviewedSha, ...content }, call) {
    const { ref, object } = await call.pull({ repo, pr });

    return { pr: pullName(ref), ...(await object.reviews.followUp(ref, call.agent, reviewedSha, content)) };
  },
});
