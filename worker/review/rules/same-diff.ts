import { diffArrays } from "diff";
import { type ChangedFile, lacksMode, lacksOrigin } from "../../core/changed-file.ts";

/** The time that a diff takes grows with the square of this. */
export const MAX_EDITED_LINES = 3000;
const TEXT_MODES = ["100644", "100755"];

/** A changed file, with the ids of its content at the merge base and at the head. */
export interface DiffedFile extends ChangedFile {
  oid?: string;
  previousOid?: string;
}

/** One file's text at the merge base and at the head. */
export interface Texts {
  before: string;
  after: string;
}

/** The same file in two diffs, unless they change other files, or other numbers of lines. */
export function pairFiles<File extends ChangedFile>(earlier: File[], later: File[]): [File, File][] | undefined {
  const outline = ({ path, previousPath, status, additions, deletions }: File): string =>
    JSON.stringify([path, previousPath, status, additions, deletions]);
  const byOutline = new Map(later.map((file) => [outline(file), file]));

  const pairs = earlier.flatMap((file): [File, File][] => {
    const twin = byOutline.get(outline(file));
    return twin ? [[file, twin]] : [];
  });
  return pairs.length === earlier.length && pairs.length === later.length ? pairs : undefined;
}

function modeChange({ mode, previousMode }: DiffedFile): string {
  return mode === previousMode ? "" : `${previousMode} ${mode}`;
}

function isEditedText({ mode = "", previousMode = "" }: DiffedFile): boolean {
  return TEXT_MODES.includes(mode) && TEXT_MODES.includes(previousMode);
}

/** Whether a file is changed in the same way. Where the base has changed it too, only its texts can tell. */
export function compareFile(earlier: DiffedFile, later: DiffedFile): "same" | "different" | "by-text" {
  const both = [earlier, later];
  if (both.some((file) => lacksMode(file) || lacksOrigin(file))) return "different";
  if (modeChange(earlier) !== modeChange(later)) return "different";

  if (both.every(({ oid, previousOid }) => oid === previousOid)) return "same";
  if (earlier.previousOid === later.previousOid) return earlier.oid === later.oid ? "same" : "different";

  return both.every(isEditedText) ? "by-text" : "different";
}

/** Replaces the lines from `start` to before `end`. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

/** Each line keeps its ending, so that a change of line endings is a change. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function editsBetween(from: string[], to: string[]): Edit[] | undefined {
  const parts = diffArrays(from, to, { maxEditLength: MAX_EDITED_LINES });
  if (!parts) return undefined;

  const edits: Edit[] = [];
  let line = 0;

  for (const { added, removed, value } of parts) {
    const start = line;
    if (!added) line += value.length;
    if (!added && !removed) continue;

    const begun = edits.at(-1)?.end === start ? edits.pop() : undefined;
    edits.push({ start: begun?.start ?? start, end: line, lines: [...(begun?.lines ?? []), ...(added ? value : [])] });
  }

  return edits;
}

/**
 * Whether the later head holds just what a clean merge of the earlier head with the later base gives. Comparing patches
 * would not do: a hunk can move between two places that have the same lines around them.
 */
export function isSameEdit(earlier: Texts, later: Texts): boolean {
  const original = linesOf(earlier.before);
  const own = editsBetween(original, linesOf(earlier.after));
  const ofBase = own && editsBetween(original, linesOf(later.before));
  if (!own || !ofBase) return false;

  let merged = "";
  let line = 0;

  for (const [index, edit] of [...own, ...ofBase].sort((left, right) => left.start - right.start).entries()) {
    // As in git, edits that touch are a conflict, and how it was resolved is for a reviewer to judge.
    if (index > 0 && edit.start <= line) return false;

    merged += original.slice(line, edit.start).join("") + edit.lines.join("");
    line = edit.end;
  }

  return merged + original.slice(line).join("") === later.after;
}
