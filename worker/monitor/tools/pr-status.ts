import { defineTool, pullInput, shaInput } from "../../api/tool.ts";

export const prStatus = defineTool({
  name: "pr_status",
  toolset: "monitor",
  scope: "read",
  description:
    "Whether a pull request is ready, what blocks it, whose turn it is, what to do next and its place in the merge queue.",
  input: { ...pullInput, headSha: shaInput.optional().describe("The head you just pushed") },

  async run(input, call) {
    const { ref, object } = await call.pull(input);
    const status = await object.status(ref, input.headSha, call.caller.job);

    // A head that does not exist forces a read each time that it is asked about.
    if (input.headSha && !status.headSha.startsWith(input.headSha)) await call.charge(1);
    return status;
  },
});
