import { type DiffSince, patchSince } from "../review/rules/since.ts";
import { compareCommits, type PatchedFile, type Range } from "./changed-files.ts";
import type { GitHub } from "./client.ts";
import { smallDiff } from "./diffs.ts";
import { readVersions } from "./same-diff.ts";

/** Four versions of each are held at once. */
const MAX_FILES_READ = 20;
const DROPPED = "(the pull request no longer changes this file)";

/** One file in the reviewed diff and in the present one. */
interface Pair {
  path: string;
  was?: PatchedFile;
  is?: PatchedFile;
}

function differing(before: PatchedFile[], after: PatchedFile[]): Pair[] {
  const pairs = new Map<string, Pair>(after.map((is) => [is.path, { path: is.path, is }]));
  for (const was of before) pairs.set(was.path, { ...pairs.get(was.path), path: was.path, was });

  return [...pairs.values()].filter(({ was, is }) => was?.patch === undefined || was.patch !== is?.patch);
}

function modified(path: string, patch: string): PatchedFile {
  return { path, previousPath: undefined, status: "modified", additions: 0, deletions: 0, patch };
}

/** What the author has changed since `reviewedSha`, less what came from the base. `now` begins at the merge base. */
export async function readDiffSince(github: GitHub, now: Range, reviewedSha: string): Promise<DiffSince> {
  const [added, before] = await Promise.all([
    compareCommits(github, { ...now, baseSha: reviewedSha }),
    compareCommits(github, { ...now, headSha: reviewedSha }),
  ]);

  const formerBaseSha = before.mergeBase === now.baseSha ? undefined : before.mergeBase;
  const onlyAddsCommits = !formerBaseSha && added.behindBy === 0;
  if (onlyAddsCommits) return { diff: added.truncated ? undefined : smallDiff(added.files) };

  const after = await compareCommits(github, now);
  const pairs = differing(before.files, after.files);
  if (before.truncated || after.truncated || pairs.length > MAX_FILES_READ) return { formerBaseSha };

  const versions = await readVersions(
    github,
    now.repo,
    pairs.map(({ path, was, is }) => [
      `${before.mergeBase}:${was?.previousPath ?? path}`,
      `${reviewedSha}:${path}`,
      `${now.baseSha}:${is?.previousPath ?? path}`,
      `${now.headSha}:${path}`,
    ]),
  );
  const edited = pairs
    .map((pair, index) => ({ ...pair, patch: patchSince(versions[index] ?? []) }))
    .filter(({ patch }) => patch !== "");

  return {
    formerBaseSha,
    diff: smallDiff(
      edited.map(({ path, is, patch }) => (patch ? modified(path, patch) : (is ?? modified(path, DROPPED)))),
    ),
    inFull: edited.filter(({ was, is, patch }) => was && is && !patch).map(({ path }) => path),
  };
}
