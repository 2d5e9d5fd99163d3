import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import type { ReviewResult, Waiting } from "../../worker/contract.ts";
import type { Input } from "../local/connection.ts";
import { writeJsonFile } from "../local/json-file.ts";
import type { Toolbox } from "../local/toolbox.ts";
import { agentOption, jsonOption, openToolbox, type RepoOptions, repoOption } from "./options.ts";
import { show } from "./output.ts";

const RETRIES = 20;
const RETRY_MS = 3000;

interface LaunchOptions extends RepoOptions {
  range?: string;
  detach?: boolean;
  resultFile?: string;
  /** In seconds. */
  timeout?: number;
}

type Confirmed = { status: string; message: string; url?: string };
type Result = Waiting | ReviewResult | Confirmed | { status: "empty" };

export function isLaunchId(text: string): boolean {
  return /^(review|confirm)_/.test(text);
}

/** The path is checked at the start, and not after the person has spent an hour on the review. */
export function resultFileOption(): Option {
  return new Option("--result-file <path>", "write a review's result there as JSON, once it comes").argParser(
    (given) => {
      const [file, folder] = [given, dirname(given)].map((path) => statSync(path, { throwIfNoEntry: false }));

      // The result is renamed into place, which would replace a pipe or a device.
      if (file && !file.isFile()) throw new InvalidArgumentError("Name an ordinary file, or use --json to print it.");
      if (!folder?.isDirectory()) throw new InvalidArgumentError("Name a file in a folder that exists.");

      return resolve(given);
    },
  );
}

async function openLaunch(toolbox: Toolbox, tool: string, input: Input, options: LaunchOptions): Promise<void> {
  const opened = await toolbox.json<Result>(tool, { ...input, timeoutSeconds: 0 });
  if (!isWaiting(opened)) return report(opened, options);

  if (options.detach) {
    if (options.resultFile) waitInBackground(toolbox, opened.launchId, options.resultFile);
    return show(opened, options, describe);
  }

  console.error(`Waiting for the review at ${opened.url}\nIf this stops, go on with: pullwire wait ${opened.launchId}`);
  await waitForLaunch(toolbox, opened.launchId, options);
}

export async function waitForLaunch(toolbox: Toolbox, launchId: string, options: LaunchOptions): Promise<void> {
  const deadline = Date.now() + (options.timeout ?? Infinity) * 1000;

  for (;;) {
    const timeoutSeconds = Math.min(60, Math.max(0, (deadline - Date.now()) / 1000));
    const result = await withRetries(() => toolbox.json<Result>("pr_wait", { launchId, timeoutSeconds }), deadline);

    if (!isWaiting(result)) return report(result, options);
    if (Date.now() >= deadline) return show(result, options, describe);
  }
}

/** A review can outlast a deploy or a dropped network. Only a failure of the connection has a `cause`. */
async function withRetries<Value>(ask: () => Promise<Value>, deadline: number): Promise<Value> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await ask();
    } catch (error) {
      if (attempt > RETRIES || Date.now() >= deadline || !(error instanceof Error && error.cause)) throw error;
      await sleep(RETRY_MS);
    }
  }
}

function waitInBackground({ connection }: Toolbox, launchId: string, resultFile: string): void {
  const args = ["wait", launchId, "--result-file", resultFile, "--agent", connection.settings.agent];

  spawn(process.execPath, [...process.argv.slice(1, 2), ...args], { detached: true, stdio: "ignore" }).unref();
}

function isWaiting(result: Result): result is Waiting {
  return result.status === "opened" || result.status === "waiting";
}

function report(result: Result, options: LaunchOptions): void {
  show(result, options, describe);
  if (options.resultFile) writeJsonFile(options.resultFile, result);
}

function describe(result: Result): string {
  if (isWaiting(result)) return `${result.url}\nFor the result: pullwire wait ${result.launchId}`;
  if ("message" in result) return [result.message, result.url].filter(Boolean).join("\n");
  if (!("prompt" in result)) return "There is no change to show.";

  const review = result.review ? [JSON.stringify(result.review, null, 2)] : [];
  return [result.prompt, ...review, ...result.messages.map((message) => `Then: ${message}`)].join("\n\n");
}

function launchCommand(
  name: string,
  tool: string,
  inputOf: (args: string[], options: LaunchOptions) => Input,
): Command {
  const command = new Command(name)
    .addOption(repoOption())
    .option("--detach", "print the link and exit; pullwire wait <launchId> gives the result")
    .addOption(resultFileOption())
    .addOption(jsonOption())
    .addOption(agentOption());

  return command.action(() => {
    const options = command.opts<LaunchOptions>();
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
