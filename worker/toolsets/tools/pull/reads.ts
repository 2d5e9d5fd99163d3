import { z } from "zod";
import { pullInput, repoInput } from "../../../api/tool.ts";
import { githubAs } from "../../../durable/env.ts";
import { searchIssues } from "../../../github/search.ts";
import { branch, offset, searchInput } from "../inputs.ts";
import { toolAction } from "../toolset.ts";

export const query = toolAction({
  scope: "read",
  input: {
    repo: repoInput,
    state: z.enum(["open", "closed", "merged", "all"]).optional(),
    head: branch.optional().describe("Branch"),
    base: branch.optional(),
    ...searchInput,
  },
  run: async ({ repo, ...search }, call) =>
    searchIssues(githubAs(call.env, call.agent), await call.repo(repo), "pr", search),
});

export const get = toolAction({
  scope: "read",
  input: pullInput,

  async run(input, call) {
    const { ref, object } = await call.pull(input);

    return object.actions.reading.summary(ref);
  },
});

export const comments = toolAction({
  scope: "read",
  input: { ...pullInput, offset },

  async run(input, call) {
    const { ref, object } = await call.pull(input);

    return object.actions.reading.comments(ref, input.offset ?? 0);
  },
});

export const threads = toolAction({
  scope: "read",
  input: { ...pullInput, unresolved: z.boolean().optional().describe("threads: only those"), offset },

  async run(input, call) {
    const { ref, object } = await call.pull(input);

    return object.actions.reading.threads(ref, input.offset ?? 0, input.unresolved);
  },
});

export const checks = toolAction({
  scope: "read",
  input: { ...pullInput, offset },

  async run(input, call) {
    const { ref, object } = await call.pull(input);

    return object.actions.reading.checks(ref, input.offset ?? 0);
  },
});
