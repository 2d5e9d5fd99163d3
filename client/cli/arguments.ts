import { Argument, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../local/errors.ts";
import { serverUrl } from "../local/settings.ts";

export function prArgument(): Argument {
  return new Argument("[pr]", "12, owner/name#12 or a URL (default: the current branch's)");
}

export function repoOption(): Option {
  return new Option(
    "--repo <owner/name>",
    "the repository of a pull request given by number (default: the checkout's)",
  );
}

export function jsonOption(): Option {
  return new Option("--json", "print JSON");
}

export function toolsetsOption(): Option {
  return new Option(
    "--toolsets <names>",
    "from monitor, review, merge, human, issue, pull, build and watch, or all (default: the first three)",
  );
}

export function between(least: number, most: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (/^\d+$/.test(text.trim()) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

/** For an option that may be repeated. */
export function repos(text: string, earlier: string[] = []): string[] {
  const repo = text.trim();
  if (!/^[\w-]+\/[\w.-]+$/.test(repo)) throw new InvalidArgumentError("Write it as owner/name, like acme/widgets.");
  return [...new Set([...earlier, repo])];
}

/** An address that will be sent a token. */
export function origin(text: string): string {
  try {
    return serverUrl(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
