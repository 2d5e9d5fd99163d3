import { defineTool } from "../../api/tool.ts";
import { afterMerging } from "../rules/next-steps.ts";
import { mergeInput, scopeOf, withFollowUp } from "./merge-input.ts";

export const prExpedite = defineTool({
  name: "pr_expedite",
  toolset: "merge",
  scope: scopeOf,
  cost: 4,
  description:
    "Runs the merge gate on a trivial change (prose, licences, pictures in docs; 10 files, 200 lines). " +
    "Proposes in a comment; with autonomy auto, merges or enqueues it if every merge check passes.",
  input: mergeInput,
  next: afterMerging,

  async run({ repo, pr, autonomy, ...ask }, call) {
    const { ref, object } = await call.pull({ repo, pr });
    const merging = object.merging.expedite(ref, { ...ask, agent: call.agent, auto: autonomy === "auto" });

    return withFollowUp(call, ref, merging);
  },
});
