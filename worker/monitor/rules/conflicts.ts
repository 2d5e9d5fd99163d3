// GitHub says that a pull request conflicts, and not where. Both sides' patches start from the merge base, so they tell.

import { parsePatch } from "diff";

/** What one side did to a file since the merge base. */
export interface SideChange {
  path: string;
  previousPath?: string;
  status: string;
  /** Absent where the file is binary, very large or only renamed. */
  patch?: string;
}

/** Replaces the merge base's lines from `start` to before `end`. */
interface Edit {
  start: number;
  end: number;
  added: string;
}

function editsOf(patch: string): Edit[] {
  const edits: Edit[] = [];

  for (const { oldStart, lines } of parsePatch(patch).flatMap(({ hunks }) => hunks)) {
    let line = oldStart;
    let edit: Edit | undefined;

    for (const text of lines.filter((text) => !text.startsWith("\\"))) {
      if (text.startsWith(" ")) edit = undefined;
      else if (!edit) {
        edit = { start: line, end: line, added: "" };
        edits.push(edit);
      }

      if (!text.startsWith("+")) line++;
      if (edit) edit.end = line;
      if (edit && text.startsWith("+")) edit.added += `${text}\n`;
    }
  }

  return edits;
}

/** As in git, edits that touch are a conflict, unless they are the same. */
function clash(ours: Edit, theirs: Edit): boolean {
  const isSame = ours.start === theirs.start && ours.end === theirs.end && ours.added === theirs.added;

  return !isSame && ours.start <= theirs.end && theirs.start <= ours.end;
}

function conflicts(ours: SideChange, theirs: SideChange): boolean {
  const both = [ours, theirs];
  if (both.some(({ status }) => status === "removed")) return ours.status !== theirs.status;
  if (both.every(({ previousPath }) => previousPath) && ours.path !== theirs.path) return true;
  if (ours.patch === undefined || theirs.patch === undefined)
    return both.every((side) => side.patch || !side.previousPath);

  const theirEdits = editsOf(theirs.patch);
  return editsOf(ours.patch).some((edit) => theirEdits.some((other) => clash(edit, other)));
}

/** The pull request's files that will not merge. Where the patches show none, those that both sides changed. */
export function conflictingFiles(ours: SideChange[], theirs: SideChange[]): string[] {
  const byOrigin = new Map(theirs.map((file) => [file.previousPath ?? file.path, file]));
  const shared = ours.flatMap((file) => {
    const other = byOrigin.get(file.previousPath ?? file.path) ?? theirs.find(({ path }) => path === file.path);
    return other ? { path: file.path, isConflict: conflicts(file, other) } : [];
  });

  const certain = shared.filter(({ isConflict }) => isConflict);
  return (certain.length > 0 ? certain : shared).map(({ path }) => path);
}
