import { parsePatch } from "diff";
import type { RepoRef } from "../../rules/reference.ts";
import type { Change, Hunk } from "../../rules/review/change.ts";
import { type GitHub, repoParams } from "../client.ts";

const LISTED_FILES = 300;
const SMALL_DIFF = 40_000;

interface ComparedFile {
  filename: string;
  previous_filename?: string;
  status: string;
  changes: number;
  patch?: string;
}

/** Compares two commits, so that the answer is about `head` even when the pull request has moved on. */
export async function readChange(github: GitHub, repo: RepoRef, base: string, head: string): Promise<Change> {
  const { data } = await github.request("GET /repos/{owner}/{repo}/compare/{basehead}", {
    ...repoParams(repo),
    basehead: `${base}...${head}`,
    // The page size is of commits. The first page has the files whatever its size.
    per_page: 1,
  });
  const files = data.files ?? [];

  return {
    baseSha: data.merge_base_commit.sha,
    files: files.map(({ filename, previous_filename, status, additions, deletions, patch }) => ({
      path: filename,
      previousPath: previous_filename,
      status,
      additions,
      deletions,
      hunks: hunksOf(patch ?? ""),
    })),
    diff: smallDiff(files),
  };
}

function hunksOf(patch: string): Hunk[] {
  return parsePatch(patch)
    .flatMap(({ hunks }) => hunks)
    .map(({ oldStart, oldLines, newStart, newLines }) => ({
      LEFT: [oldStart, oldStart + oldLines],
      RIGHT: [newStart, newStart + newLines],
    }));
}

function smallDiff(files: ComparedFile[]): string | undefined {
  const isWhole = files.length < LISTED_FILES && files.every(({ patch, changes }) => patch || changes === 0);
  const length = files.reduce((sum, { filename, patch = "" }) => sum + 2 * filename.length + patch.length, 0);

  return isWhole && length <= SMALL_DIFF ? files.map(fileDiff).join("") : undefined;
}

function fileDiff({ filename, previous_filename = filename, status, patch }: ComparedFile): string {
  const before = status === "added" ? "/dev/null" : `a/${previous_filename}`;
  const after = status === "removed" ? "/dev/null" : `b/${filename}`;

  return `--- ${before}\n+++ ${after}\n${patch ?? "(no lines to show: binary, empty, or only renamed)"}\n`;
}
