// Tries a deployment against GitHub, on branches and pull requests of its own, and removes them again.
import { Command, Option } from "commander";
import { openGitHub } from "../client/cli/deploy/github.ts";
import { agentOption, between, type CommonOptions, chosenAgent, repos } from "../client/cli/options.ts";
import { interruptSignal, run } from "../client/cli/run.ts";
import { Connection } from "../client/local/connection.ts";
import { messageOf } from "../client/local/errors.ts";
import { findGitHubToken } from "../client/local/github-token.ts";
import { loadSettings } from "../client/local/settings.ts";
import type { RepositoryDiagnosis } from "../worker/contract.ts";
import { mainJob } from "./smoke/main-job.ts";
import { queue } from "./smoke/queue.ts";
import { review } from "./smoke/review.ts";
import { type Part, SmokeRun } from "./smoke/run.ts";
import { ScratchRepo } from "./smoke/scratch-repo.ts";

const PARTS: Part[] = [mainJob, review, queue];

interface SmokeOptions extends CommonOptions {
  repo: string;
  only?: string;
  timeout: number;
}

async function smoke({ repo: name, only, timeout, ...options }: SmokeOptions): Promise<void> {
  const connection = new Connection(loadSettings(chosenAgent(options)));
  const me = await connection.identity();
  const github = openGitHub(me.github, await findGitHubToken(me.github));

  const timeoutMs = timeout * 1000;
  const smokeRun = new SmokeRun(connection, name, { timeoutMs, signal: interruptSignal() });
  const repo = new ScratchRepo(github, name, (undo) => smokeRun.defer(undo));

  const diagnosis = await smokeRun.step(`find ${name} on the server`, (signal) => {
    const path = `/api/doctor/repository?${new URLSearchParams({ repo: name })}`;
    return connection.api<RepositoryDiagnosis>(path, { signal, timeoutMs });
  });

  const context = { run: smokeRun, repo, me, diagnosis };
  const outcomes: string[] = [];

  for (const part of PARTS.filter((one) => !only || one.name === only)) {
    const problems: string[] = [];
    const skipped = await part.run(context).catch((error: unknown) => void problems.push(messageOf(error)));
    const outcome = skipped ? `was not tested. It needs ${skipped.needs.join(" and ")}.` : "works.";

    if (skipped && only) problems.push(`${part.title} ${outcome}`);
    problems.push(...(await smokeRun.cleanUp()));
    if (problems.length > 0) throw new Error(problems.join("\n"));

    outcomes.push(`${part.title} ${outcome}`);
  }

  console.log(["", ...outcomes, "No pull request of the test is open, and its branches are deleted."].join("\n"));
}

await run(
  new Command("npm run smoke --")
    .description(
      "Try the deployment that you are signed in to, with GITHUB_TOKEN or `gh auth token` of the same user. " +
        "The review presents that token to the deployment, to confirm as you. " +
        "The queue needs the merge scope, autoMerge: true in the repository's policy, and CI on pull requests.",
    )
    .requiredOption("--repo <owner/name>", "a scratch repository that you can push to", (text) => repos(text)[0])
    .addOption(new Option("--only <part>", "run one part").choices(PARTS.map((part) => part.name)))
    .option("--timeout <seconds>", "how long each step may take", between(1, 3600), 180)
    .addOption(agentOption())
    .action(smoke),
);
