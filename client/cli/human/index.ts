import { Command } from "commander";
import type { Input } from "../../local/connection.ts";
import { agentOption, openToolbox } from "../agent.ts";
import { jsonOption, repoOption } from "../arguments.ts";
import { type LaunchOptions, openLaunch, resultFileOption } from "./launch.ts";

interface Options extends LaunchOptions {
  repo?: string;
  range?: string;
}

function launchCommand(name: string, tool: string, inputOf: (args: string[], options: Options) => Input): Command {
  const command = new Command(name)
    .addOption(repoOption())
    .option("--detach", "print the link and exit; pullwire wait <launchId> gives the result")
    .addOption(resultFileOption())
    .addOption(jsonOption())
    .addOption(agentOption());

  return command.action(() => {
    const options = command.opts<Options>();
    return openLaunch(openToolbox(options), tool, { repo: options.repo, ...inputOf(command.args, options) }, options);
  });
}

const WHAT = 'a..b, a...b, a commit, a pull request, or "pr" for this branch\'s (default: the working tree)';

export const humanCommands: Command[] = [
  launchCommand("diff", "open_code_diff", ([args]) => ({ args }))
    .summary("review a diff in the browser, and print the notes")
    .argument("[what]", WHAT),

  launchCommand("story", "open_code_diff_story", ([args]) => ({ args }))
    .summary("the same, as a walk through each change and its tests")
    .argument("[what]", WHAT),

  launchCommand("code", "open_code", (path, { range }) => ({ path, range }))
    .summary("the same, for whole files")
    .argument("<path...>", "files or folders; with --repo, files on GitHub")
    .option("--range <lines>", "open at these lines of the first file, like 10-40"),
];
