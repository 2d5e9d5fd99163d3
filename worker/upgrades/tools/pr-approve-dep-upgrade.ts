import { z } from "zod";
import { defineTool } from "../../api/tool.ts";
import { mergeInput, scopeOf, withFollowUp } from "../../merge/index.ts";
import { afterMerging } from "../../merge/rules/index.ts";

export const maxStepInput = z.enum(["patch", "minor"]).optional();

export const prApproveDepUpgrade = defineTool({
  name: "pr_approve_dep_upgrade",
  toolset: "merge",
  scope: scopeOf,
  cost: 4,
  description:
    "Runs the merge gate on a patch or minor upgrade by Dependabot or Renovate. " +
    "Proposes in a comment; with autonomy auto, approves and merges or enqueues it if every merge check passes.",
  input: {
    ...mergeInput,
    botAllowlist: z.array(z.string().max(100)).max(20).optional(),
    maxStep: maxStepInput,
  },
  next: afterMerging,

  async run({ repo, pr, autonomy, ...ask }, call) {
    const { ref, object } = await call.pull({ repo, pr });
    const merging = object.upgrades.approve(ref, {
      ...ask,
      path: "upgrade",
      agent: call.agent,
      auto: autonomy === "auto",
    });

    return withFollowUp(call, ref, merging);
  },
});
