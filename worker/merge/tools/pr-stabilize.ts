import { z } from "zod";
import { defineTool, pullInput } from "../../api/tool.ts";

export const prStabilize = defineTool({
  name: "pr_stabilize",
  toolset: "merge",
  scope: "write",
  cost: 1,
  description:
    "Updates the branch from its base if the branch rules require that, or with force. After `updated`, git pull.",
  input: { ...pullInput, force: z.boolean().optional() },
  next: {
    updated: "Run git pull.",
    conflict:
      "Merge the base branch in or rebase, resolve the conflicts, and push. A bot's branch is the bot's to rebase.",
    blocked: "Nothing was changed. Wait for what the reasons name, or deal with it.",
    draft: "Take it out of draft, then call again.",
  },

  async run(input, call) {
    const { ref, object } = await call.pull(input);

    return object.merging.stabilize(ref, call.agent, input.force ?? false);
  },
});
