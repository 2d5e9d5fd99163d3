import { clip, type Paged } from "../../rules/paging.ts";
import type { PullRef } from "../../rules/reference.ts";
import { type GitHub, repoParams } from "../client.ts";
import type { Range } from "../merge/changes.ts";
import { pageAt } from "./pages.ts";

const FILES = "GET /repos/{owner}/{repo}/pulls/{pull_number}/files";
const LISTED_FILES = 3000;
const COMPARED_FILES = 300;
const PATCH_LENGTH = 12_000;

export interface FileDiff {
  path: string;
  previousPath?: string;
  status: string;
  additions: number;
  deletions: number;
  note?: string;
  untrusted?: { patch: string };
}

interface RestFile {
  filename: string;
  previous_filename?: string;
  status: string;
  additions: number;
  deletions: number;
  patch?: string;
}

function fileOf({ filename, previous_filename, status, additions, deletions, patch }: RestFile): FileDiff {
  const file = { path: filename, previousPath: previous_filename, status, additions, deletions };
  if (patch !== undefined) return { ...file, untrusted: { patch } };

  return { ...file, note: "GitHub gives no patch: the file is binary, very large or only renamed. `file` reads it." };
}

/** For a list of files, where one long patch must not crowd out the others. */
export function shortened(file: FileDiff): FileDiff {
  const patch = file.untrusted?.patch ?? "";
  if (patch.length <= PATCH_LENGTH) return file;

  return { ...file, note: "Cut short. Pass its path to read it all.", untrusted: { patch: clip(patch, PATCH_LENGTH) } };
}

export function readDiff(github: GitHub, { repo, number }: PullRef, offset: number): Promise<Paged<FileDiff>> {
  return pageAt(offset, async (paging) => {
    const { data, headers } = await github.request(FILES, { ...repoParams(repo), pull_number: number, ...paging });

    return { items: data.map(fileOf).map(shortened), headers };
  });
}

/** Holds one page of patches at a time. */
export async function findFileDiff(github: GitHub, ref: PullRef, path: string): Promise<FileDiff | undefined> {
  for (let page = 1; page <= LISTED_FILES / 100; page++) {
    const { data } = await github.request(FILES, {
      ...repoParams(ref.repo),
      pull_number: ref.number,
      page,
      per_page: 100,
    });
    const found = data.find(({ filename, previous_filename }) => filename === path || previous_filename === path);
    if (found || data.length < 100) return found && fileOf(found);
  }

  return undefined;
}

export interface Between {
  /** Whether the older commit is not among the newer one's ancestors, as after a rebase. */
  diverged: boolean;
  totalCommits: number;
  /** Oldest first. */
  commits: { sha: string; author?: string; untrusted: { subject: string } }[];
  files: FileDiff[];
  /** Whether there may be more files than GitHub compares. */
  truncated: boolean;
}

export async function readBetween(github: GitHub, { repo, baseSha, headSha }: Range): Promise<Between> {
  const route = "GET /repos/{owner}/{repo}/compare/{basehead}";
  const { data } = await github.request(route, { ...repoParams(repo), basehead: `${baseSha}...${headSha}` });
  const files = (data.files ?? []).map(fileOf);

  return {
    diverged: data.behind_by > 0,
    totalCommits: data.total_commits,
    commits: data.commits.map(({ sha, author, commit }) => ({
      sha,
      author: author?.login,
      untrusted: { subject: clip(commit.message.split("\n", 1).join(), 200) },
    })),
    files,
    truncated: files.length >= COMPARED_FILES,
  };
}
