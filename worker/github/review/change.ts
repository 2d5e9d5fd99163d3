import { parsePatch } from "diff";
import type { RepoRef } from "../../core/reference.ts";
import type { Change, Hunk } from "../../review/rules/change.ts";
import { COMPARED_FILES, compareCommits, type PatchedFile } from "../changed-files.ts";
import type { GitHub } from "../client.ts";

const SMALL_DIFF = 40_000;

/** Compares two commits, so that the answer is about `head` even when the pull request has moved on. */
export async function readChange(github: GitHub, repo: RepoRef, base: string, head: string): Promise<Change> {
  const { mergeBase, files } = await compareCommits(github, { repo, baseSha: base, headSha: head });

  return {
    baseSha: mergeBase,
    files: files.map(({ patch, ...file }) => ({ ...file, hunks: hunksOf(patch ?? "") })),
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

function smallDiff(files: PatchedFile[]): string | undefined {
  const isWhole =
    files.length < COMPARED_FILES &&
    files.every(({ patch, additions, deletions }) => patch || additions + deletions === 0);
  const length = files.reduce((sum, { path, patch = "" }) => sum + 2 * path.length + patch.length, 0);

  return isWhole && length <= SMALL_DIFF ? files.map(fileDiff).join("") : undefined;
}

function fileDiff({ path, previousPath = path, status, patch }: PatchedFile): string {
  const before = status === "added" ? "/dev/null" : `a/${previousPath}`;
  const after = status === "removed" ? "/dev/null" : `b/${path}`;

  return `--- ${before}\n+++ ${after}\n${patch ?? "(no lines to show: binary, empty, or only renamed)"}\n`;
}
