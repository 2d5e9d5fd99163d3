import { Argument, type Command } from "commander";
import { AgentCommand, openToolbox, prArgument, type RepoOptions, repoOption } from "./options.ts";
import { show } from "./output.ts";

interface MonitorOptions extends RepoOptions {
  body?: string;
  thread?: string;
  autoMerge?: boolean;
}

const ACTIONS = ["start", "stop", "status", "flush", "feedback", "reply", "rerun", "mark-ready", "unmark-ready"];

export const monitorCommand = new AgentCommand("monitor")
  .summary("start, stop or answer a pull request's monitor")
  .description("Work with a pull request's monitor. stop, flush and status also take `all` for the pull request.")
  .addArgument(new Argument("<action>", "what to do").choices(ACTIONS))
  .addArgument(prArgument())
  .addOption(repoOption())
  .option("--body <text>", "with reply: the answer")
  .option("--thread <id>", "with reply: the review thread, as `feedback` names it (default: the conversation)")
  .option("--auto-merge", "with start: merge once ready, if the token and the repository's policy allow it")
  .action(async (action: string, pr: string | undefined, options: MonitorOptions, command: Command): Promise<void> => {
    const { repo, body, thread, autoMerge } = options;
    if (action === "reply" && !body) command.error("error: reply needs --body <text>.");

    const input = { action: action.replace("-", "_"), repo, pr, body, thread, autoMerge };
    // Bundled, a CommonJS package that is imported lazily has only its default export.
    const [result, { default: yaml }] = await Promise.all([
      openToolbox(options).json("pr_monitor", input),
      import("yaml"),
    ]);
    show(result, options, () => yaml.stringify(result, { lineWidth: 0 }).trimEnd());
  });
