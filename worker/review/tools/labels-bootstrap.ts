import { defineTool, repoInput } from "../../api/tool.ts";
import { githubAs, repositoryOf } from "../../durable/env.ts";
import { bootstrapLabels, labelStyles, listLabels } from "../../github/labels.ts";
import { skillsOf } from "../rules/guidance.ts";

export const labelsBootstrap = defineTool({
  name: "labels_bootstrap",
  toolset: "review",
  scope: "write",
  cost: 1,
  description: "Create or update the ai-review, ready and skill labels.",
  input: { repo: repoInput },

  async run(input, call) {
    const repo = await call.repo(input.repo);
    const repository = repositoryOf(call.env, repo);
    const github = githubAs(call.env, call.agent);

    const [{ policy, defaultSha }, existing] = await Promise.all([
      repository.settings.get(repo, { fresh: true }),
      listLabels(github, repo),
    ]);
    const skills = skillsOf(await repository.guidance.at(repo, defaultSha));

    const labels = await bootstrapLabels(github, repo, labelStyles(policy.readyLabel, skills), existing);
    return { repo: repo.name, labels };
  },
});
