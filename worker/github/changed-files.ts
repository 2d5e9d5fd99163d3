import type { PullRef, RepoRef } from "../core/reference.ts";
import { type GitHub, type Listing, type Paging, pullParams, repoParams } from "./client.ts";

const COMPARE = "GET /repos/{owner}/{repo}/compare/{basehead}";

/** The most files that GitHub gives for two commits, and for a pull request. */
export const COMPARED_FILES = 300;
export const LISTED_FILES = 3000;

/** Two commits. Unlike a pull request's own list of files, what lies between them cannot move while it is read. */
export interface Range {
  repo: RepoRef;
  baseSha: string;
  headSha: string;
}

export interface PatchedFile {
  path: string;
  previousPath?: string;
  status: string;
  additions: number;
  deletions: number;
  /** Absent where the file is binary, very large or only renamed. */
  patch?: string;
}

interface Compared {
  mergeBase: string;
  behindBy: number;
  totalCommits: number;
  /** Oldest first. */
  commits: { sha: string; author?: string; message: string }[];
  files: PatchedFile[];
}

interface RestFile extends Omit<PatchedFile, "path" | "previousPath"> {
  filename: string;
  previous_filename?: string | null;
}

function fileOf({ filename, previous_filename, status, additions, deletions, patch }: RestFile): PatchedFile {
  return { path: filename, previousPath: previous_filename ?? undefined, status, additions, deletions, patch };
}

function paramsOf({ repo, baseSha, headSha }: Range): Record<"owner" | "repo" | "basehead", string> {
  return { ...repoParams(repo), basehead: `${baseSha}...${headSha}` };
}

/** The page size is of commits. The first page has the files whatever its size. */
export async function compareCommits(github: GitHub, range: Range, { withCommits = false } = {}): Promise<Compared> {
  const { data } = await github.request(COMPARE, { ...paramsOf(range), ...(!withCommits && { per_page: 1 }) });

  return {
    mergeBase: data.merge_base_commit.sha,
    behindBy: data.behind_by,
    totalCommits: data.total_commits,
    commits: data.commits.map(({ sha, author, commit }) => ({ sha, author: author?.login, message: commit.message })),
    files: (data.files ?? []).map(fileOf),
  };
}

/** The same comparison as git prints it. */
export async function compareAsDiff(github: GitHub, range: Range): Promise<string> {
  const { data }: { data: unknown } = await github.request(COMPARE, {
    ...paramsOf(range),
    mediaType: { format: "diff" },
  });

  return typeof data === "string" ? data : "";
}

/** One page of the files, of whatever the head is at this moment. */
export async function pullFiles(github: GitHub, ref: PullRef, paging: Paging): Promise<Listing<PatchedFile>> {
  const route = "GET /repos/{owner}/{repo}/pulls/{pull_number}/files";
  const { data, headers } = await github.request(route, { ...pullParams(ref), ...paging });

  return { items: data.map(fileOf), headers };
}
