import type { Call } from "../../api/call.ts";
import { defineTool, pullInput } from "../../api/tool.ts";
import { unless } from "../../core/problem.ts";
import type { RepoRef } from "../../core/reference.ts";
import { accountOf, githubAs } from "../../durable/env.ts";
import { listRuns } from "../../github/runs.ts";

const NO_RIGHT = "GitHub does not confirm that your token may read logs. It needs read access to Actions.";

/** Logs are read once for everyone, with the App's token. A fine-grained token may be allowed less. */
async function mayReadLogs({ env, agent }: Call, repo: RepoRef): Promise<boolean> {
  if (await accountOf(env, agent).access.isUnrestricted(agent.name)) return true;

  const trying = listRuns(githubAs(env, agent), repo, { status: "queued" });
  return (await unless(["forbidden", "not-found", "outage", "rate-limited"], trying)) !== undefined;
}

export const prBrief = defineTool({
  name: "pr_brief",
  toolset: "monitor",
  scope: "read",
  cost: 1,
  description:
    "All that your next step needs: CI's failures with log excerpts and whose fault they are, unanswered feedback, " +
    "open findings and the files in conflict.",
  input: pullInput,

  async run(input, call) {
    const { ref, object } = await call.pull(input);
    const brief = await object.briefing.brief(ref, call.agent, call.caller.job);
    if (!brief.failures?.some(({ untrusted }) => untrusted) || (await mayReadLogs(call, ref.repo))) return brief;

    const failures = brief.failures.map(({ untrusted: _, ...failure }) => ({ noExcerpt: NO_RIGHT, ...failure }));
    return { ...brief, failures };
  },
});
