import { Command, Option } from "commander";
import { isLaunchId, waitForLaunch, waitInBackground } from "../human.ts";
import { agentOption, between, openToolbox, repoOption } from "../options.ts";
import { type ResultFile, resultFileOption } from "../result-file.ts";
import type { WaitOptions } from "./wait.ts";

interface Options extends WaitOptions {
  resultFile?: ResultFile;
  /** Set on the process that `--detach` starts. */
  background?: boolean;
}

const WEEK_SECONDS = 7 * 24 * 3600;

export const waitCommand: Command = new Command("wait")
  .summary("sleep until there is an event")
  .description("Print the next events, and remember where they ended. The first wait prints the current state.")
  .argument("[pr]", "only this pull request: 12, owner/name#12 or a URL; or a launchId (default: the whole inbox)")
  .addOption(repoOption())
  .option("--timeout <seconds>", "stop waiting after this long", between(0, WEEK_SECONDS))
  .option("--follow", "carry on after the first events")
  .option("--exec <command>", "follow, and run this shell command for each event, which it gets on standard input")
  .option("--json", "print each event as one line of JSON")
  .addOption(resultFileOption())
  .addOption(new Option("--background").hideHelp())
  .addOption(agentOption())
  .action(async (pr: string | undefined, options: Options, command: Command): Promise<void> => {
    const { background, resultFile } = options;
    if (pr && background && resultFile) return waitInBackground(openToolbox(options), pr, resultFile);
    if (pr && isLaunchId(pr)) return waitForLaunch(openToolbox(options), pr, options);
    if (resultFile) command.error("error: --result-file needs a launchId. Give one, or leave it out.");
    if (options.repo && !pr) command.error("error: --repo needs a pull request's number. Give one, or leave both out.");

    const { wait } = await import("./wait.ts");
    await wait(openToolbox(options), pr, options);
  });
