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

  async run(input, call) {
    const { ref, object } = await call.pull(input);

    return object.merging.stabilize(ref, call.agent, input.force ?? false);
  },
});
