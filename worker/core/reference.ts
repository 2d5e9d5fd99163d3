import { z } from "zod";
import { sameName } from "./text.ts";

/** Names change; ids do not. `ownerId` changes only with a transfer. */
export const repoRefSchema = z.object({
  id: z.number(),
  nodeId: z.string(),
  ownerId: z.number(),
  /** `owner/name` */
  name: z.string(),
});
export type RepoRef = z.infer<typeof repoRefSchema>;

export const pullRefSchema = z.object({ repo: repoRefSchema, number: z.number() });
export type PullRef = z.infer<typeof pullRefSchema>;

export function pullName({ repo, number }: PullRef): string {
  return `${repo.name}#${number}`;
}

/** Unlike its name, this outlasts a renaming. Objects and stored rows are found by it, so its form must not change. */
export function pullKey({ repo, number }: PullRef): string {
  return `${repo.id}#${number}`;
}

export function ownerOf(repoName: string): string {
  return repoName.slice(0, repoName.indexOf("/"));
}

const REPO = String.raw`[\w-]+/(?!\.\.?(?:$|[/#]))[\w.-]+`;
const NUMBER = String.raw`(?<number>[1-9]\d{0,8})`;
const REPO_NAME = new RegExp(`^${REPO}$`);
const SHORT_FORM = new RegExp(`^(?:(?<repo>${REPO})#|#)?${NUMBER}$`);
const URL_PATH = new RegExp(
  `^(?:(?:/api/v3)?/repos)?/(?<repo>${REPO})/pulls?/${NUMBER}(?:$|/|\\.diff$|\\.patch$)`,
  "i",
);

export function isRepoName(text: string): boolean {
  return REPO_NAME.test(text);
}

type ParsedPull = { repo: string; number: number } | { error: string };

/** A GitHub on this machine stands in for github.com. */
function isOn(url: URL, host: string): boolean {
  const named = url.host.replace(/^(www|api)\./, "");

  return url.host === host || named === host || (named === "github.com" && host.startsWith("127.0.0.1:"));
}

/** Reads every way in which callers name a pull request. `host` is that of the GitHub that we serve. */
export function parsePull(input: { repo?: string; pr: number | string }, host: string): ParsedPull {
  const text = String(input.pr).trim();
  const url = SHORT_FORM.test(text) ? null : URL.parse(text.includes("://") ? text : `https://${text}`);
  const found = (url ? URL_PATH.exec(url.pathname) : SHORT_FORM.exec(text))?.groups;

  if (!found) return { error: `pr must be a number, "#12", "owner/name#12" or the pull request's URL.` };
  if (url && !isOn(url, host)) return { error: `That URL is on ${url.host}, and this server works with ${host}.` };

  const repo = found.repo ?? input.repo;
  if (!repo) return { error: `Pass repo ("owner/name") beside pr, or write pr as "owner/name#${found.number}".` };
  if (input.repo && !sameName(repo, input.repo)) {
    return { error: `pr names ${repo}, but repo is ${input.repo}. Pass only one of them.` };
  }

  return { repo, number: Number(found.number) };
}

/** An agent has one monitor on a pull request. Its reports carry this id, which a rename does not change. */
export function monitorId({ repo, number }: PullRef): string {
  return `monitor-${repo.id}-${number}`;
}
