import type { Input } from "../connection.ts";

type Target = "repo" | "pr" | undefined;

/** Whether a pull request or an issue is only a number, which means nothing without a repository. */
export function isBare(number: unknown): boolean {
  return /^#?\d+$/.test(String(number).trim());
}

/** What a call of a `github_*` tool is about. Their schemas cannot say, since it depends on the action. */
export function targetOfAction(name: string, { action, issue, run, job, content }: Input): Target {
  const isOneOf = (...actions: string[]): boolean => actions.includes(String(action));

  switch (name) {
    case "github_issue":
      return issue === undefined || isBare(issue) ? "repo" : undefined;
    case "github_pull":
      return isOneOf("query", "create") ? "repo" : "pr";
    case "github_build":
      if (content !== undefined) return undefined;
      return isOneOf("log", "problems", "tests") && run === undefined && job === undefined ? "pr" : "repo";
    case "github_watch":
      if (action !== "start") return undefined;
      return run === undefined ? "pr" : "repo";
    default:
      return undefined;
  }
}
