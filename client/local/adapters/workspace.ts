import { requireCleanAt } from "../checkout.ts";
import { advising } from "../errors.ts";
import type { Adapter } from "./adapter.ts";
import { repoOf } from "./target.ts";

const workspace = {
  type: "string",
  description: "The checkout that you reviewed, clean and at reviewedSha. Default: the working directory.",
};

/** A statement about a commit must come from someone who has exactly that commit in front of them. */
export const checkedWorkspace: Adapter = {
  tools: ["pr_self_review", "pr_create_followup", "review_complete", "review_enrich"],

  describe: ({ inputSchema, ...tool }) => ({
    ...tool,
    inputSchema: { ...inputSchema, properties: { ...inputSchema.properties, workspace } },
  }),

  async call({ input: { workspace: _workspace, ...input }, directory, connection }, next) {
    const repo = repoOf(input);
    if (!repo) throw new Error('Cannot tell the repository. Pass repo ("owner/name") and pr (a number).');
    if (typeof input.reviewedSha !== "string") throw new Error("Pass reviewedSha: the commit that you reviewed.");

    const { github } = await connection.identity();
    const advice = "Nothing was posted. Review a clean checkout of that commit, and pass its path as workspace.";
    await requireCleanAt(directory, github, repo, input.reviewedSha.trim()).catch(advising(advice));

    return next(input);
  },
};
