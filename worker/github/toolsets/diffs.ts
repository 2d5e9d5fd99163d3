import { clip, type Paged } from "../../core/paging.ts";
import type { PullRef } from "../../core/reference.ts";
import {
  COMPARED_FILES,
  compareCommits,
  LISTED_FILES,
  type PatchedFile,
  pullFiles,
  type Range,
} from "../changed-files.ts";
import { type GitHub, PAGE_SIZE } from "../client.ts";
import { pageAt } from "./pages.ts";

const PATCH_LENGTH = 12_000;

export interface FileDiff extends Omit<PatchedFile, "patch"> {
  note?: string;
  untrusted?: { patch: string };
}

function fileOf({ patch, ...file }: PatchedFile): FileDiff {
  if (patch !== undefined) return { ...file, untrusted: { patch } };

  return { ...file, note: "GitHub gives no patch: the file is binary, very large or only renamed. `file` reads it." };
}

/** For a list of files. One long patch must not crowd out the others, and a whole one needs no count of its lines. */
export function shortened(file: FileDiff): Partial<FileDiff> {
  const { path, previousPath, status, untrusted } = file;
  if (!untrusted) return file;

  const { patch } = untrusted;
  if (patch.length <= PATCH_LENGTH) return { path, previousPath, status, untrusted };

  return { ...file, note: "Cut short. Pass its path to read it all.", untrusted: { patch: clip(patch, PATCH_LENGTH) } };
}

export function readDiff(github: GitHub, ref: PullRef, offset: number): Promise<Paged<Partial<FileDiff>>> {
  return pageAt(offset, async (paging) => {
    const { items, headers } = await pullFiles(github, ref, paging);

    return { items: items.map(fileOf).map(shortened), headers };
  });
}

/** Holds one page of patches at a time. */
export async function findFileDiff(github: GitHub, ref: PullRef, path: string): Promise<FileDiff | undefined> {
  for (let page = 1; page <= LISTED_FILES / PAGE_SIZE; page++) {
    const { items } = await pullFiles(github, ref, { page, per_page: PAGE_SIZE });
    const found = items.find((file) => file.path === path || file.previousPath === path);
    if (found || items.length < PAGE_SIZE) return found && fileOf(found);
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

export async function readBetween(github: GitHub, range: Range): Promise<Between> {
  const { behindBy, totalCommits, commits, files } = await compareCommits(github, range, { withCommits: true });

  return {
    diverged: behindBy > 0,
    totalCommits,
    commits: commits.map(({ message, ...commit }) => ({
      ...commit,
      untrusted: { subject: clip(message.split("\n", 1).join(), 200) },
    })),
    files: files.map(fileOf),
    truncated: files.length >= COMPARED_FILES,
  };
}
