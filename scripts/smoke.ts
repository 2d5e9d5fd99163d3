// Runs the main job against a deployment, on a pull request of its own, and removes that again.
import { Command } from "commander";
import { openGitHub } from "../client/cli/deploy/github.ts";
import { agentOption, between, type CommonOptions, chosenAgent, repos } from "../client/cli/options.ts";
import { interruptSignal, run } from "../client/cli/run.ts";
import { Connection } from "../client/local/connection.ts";
import { messageOf } from "../client/local/errors.ts";
import { findGitHubToken } from "../client/local/github-token.ts";
import { loadSettings } from "../client/local/settings.ts";
import { MainJob } from "./smoke/main-job.ts";
import { ScratchPull } from "./smoke/scratch-pull.ts";

interface SmokeOptions extends CommonOptions {
  repo: string;
  timeout: number;
}

async function smoke({ repo, timeout, ...options }: SmokeOptions): Promise<void> {
  const connection = new Connection(loadSettings(chosenAgent(options)));
  const { github } = await connection.identity();

  const pull = new ScratchPull(openGitHub(github, await findGitHubToken(github)), repo);
  const job = new MainJob(connection, pull, { timeoutMs: timeout * 1000, signal: interruptSignal() });

  const problems: string[] = [];
  for (const part of [() => job.run(), () => job.stop(), () => pull.close(), () => pull.deleteBranch()]) {
    await part().catch((error: unknown) => problems.push(messageOf(error)));
  }

  if (problems.length > 0) throw new Error(problems.join("\n"));
  console.log("The main job works. The pull request is closed, and its branch is deleted.");
}

await run(
  new Command("npm run smoke --")
    .description(
      "Run the main job against the deployment that you are signed in to, with GITHUB_TOKEN or `gh auth token`.",
    )
    .requiredOption("--repo <owner/name>", "a scratch repository that you can push to", (text) => repos(text)[0])
    .option("--timeout <seconds>", "how long each step may take", between(1, 3600), 180)
    .addOption(agentOption())
    .action(smoke),
);
