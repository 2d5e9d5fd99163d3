import { z } from "zod";
import { type ChangedFile, PLAIN_FILE } from "../../core/changed-file.ts";
import { unless } from "../../core/problem.ts";
import type { PullRef, RepoRef } from "../../core/reference.ts";
import { isUncounted } from "../../merge/rules/trivial/index.ts";
import { compareAsDiff, compareCommits, LISTED_FILES, pullFiles, type Range } from "../changed-files.ts";
import { allPages, type GitHub, PAGE_SIZE, type Paging, repoParams } from "../client.ts";
import { openFile, readObjects, textOf } from "../contents.ts";

const MODE_LINE = /^(?:old mode|new mode|new file mode|deleted file mode|index \S+) (\d{6})$/;

/** The gate decides by these, so they are checked and not taken on trust. */
const filesSchema: z.ZodType<ChangedFile[]> = z.array(
  z.object({
    path: z.string(),
    previousPath: z.string().optional(),
    status: z.enum(["added", "removed", "modified", "renamed", "copied", "changed"]).catch("changed"),
    additions: z.number(),
    deletions: z.number(),
  }),
);

export interface Comparison {
  mergeBase: string;
  behindBy: number;
  /** 300 at most, without modes. */
  files: ChangedFile[];
}

export async function compare(github: GitHub, range: Range): Promise<Comparison> {
  const { mergeBase, behindBy, files } = await compareCommits(github, range);

  return { mergeBase, behindBy, files: filesSchema.parse(files) };
}

/** Up to 3,000 files, without modes, of whatever the head is while they are read. */
export async function listFiles(github: GitHub, ref: PullRef): Promise<ChangedFile[]> {
  const read = async (paging: Paging): Promise<ChangedFile[]> =>
    filesSchema.parse((await pullFiles(github, ref, paging)).items);
  const { items } = await allPages(read, LISTED_FILES / PAGE_SIZE);

  return items;
}

/**
 * The changed files with their modes, which GitHub's list lacks. The diff comes in the same trip and nearly always
 * shows that all are plain files. Only where it does not, or a text has no lines counted, are the trees read.
 */
export async function readChanges(github: GitHub, range: Range): Promise<ChangedFile[]> {
  const [comparison, diff] = await Promise.all([
    compare(github, range),
    unless(["refused"], compareAsDiff(github, range)),
  ]);

  const lines = diff?.split("\n") ?? [];
  const modes = lines.flatMap((line) => MODE_LINE.exec(line)?.[1] ?? []);
  const allPlain = modes.length === comparison.files.length && modes.every((mode) => mode === PLAIN_FILE);
  if (!allPlain || comparison.files.some(isUncounted)) return readTreeEntries(github, range, comparison);

  return comparison.files.map((file) => ({
    ...file,
    mode: file.status === "removed" ? undefined : PLAIN_FILE,
    previousMode: file.status === "added" ? undefined : PLAIN_FILE,
  }));
}

const TREES = {
  name: "Trees",
  selection: "... on Tree { entries { name mode size oid } }",
  schema: z.object({
    entries: z.array(z.object({ name: z.string(), mode: z.number(), size: z.number(), oid: z.string() })).default([]),
  }),
};

/** Gives each file its modes, and its size on the larger side, from the folders that hold it. */
export async function readTreeEntries(
  github: GitHub,
  { repo, headSha }: Range,
  { mergeBase, files }: Comparison,
): Promise<(ChangedFile & { size: number })[]> {
  const locate = (sha: string, path: string): [folder: string, name: string] => {
    const slash = path.lastIndexOf("/");
    return [`${sha}:${path.slice(0, Math.max(slash, 0))}`, path.slice(slash + 1)];
  };
  const sides = files.map(
    (file) => [locate(headSha, file.path), locate(mergeBase, file.previousPath ?? file.path)] as const,
  );
  const folders = [...new Set(sides.flat().map(([folder]) => folder))];
  if (folders.length === 0) return [];

  const trees = await readObjects(github, repo, folders, TREES);

  return files.map((file, index) => {
    const [after, before] = (sides[index] ?? []).map(([folder, name]) =>
      trees.get(folder)?.entries.find((entry) => entry.name === name),
    );
    const size = Math.max(after?.size ?? 0, before?.size ?? 0);
    const sameContent = size === 0 || after?.oid === before?.oid;

    return { ...file, mode: after?.mode.toString(8), previousMode: before?.mode.toString(8), sameContent, size };
  });
}

/** The committer's date, which only a commit that GitHub made and signed can be trusted for. */
export async function readCommitTime(github: GitHub, repo: RepoRef, sha: string): Promise<number> {
  const route = "GET /repos/{owner}/{repo}/git/commits/{commit_sha}";
  const { data } = await github.request(route, { ...repoParams(repo), commit_sha: sha });

  return Date.parse(data.committer.date);
}

/** Gives nothing for a file that is not there, or is not UTF-8 text. */
export async function readText(github: GitHub, repo: RepoRef, sha: string, path: string): Promise<string | undefined> {
  const file = await openFile(github, repo, { path, ref: sha });
  if (!(file?.body instanceof ReadableStream)) return undefined;

  const text = await textOf(file.body);
  return /[\0\uFFFD]/.test(text) ? undefined : text;
}
