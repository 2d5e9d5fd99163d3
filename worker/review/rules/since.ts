import { structuredPatch } from "diff";
import { isSameEdit, MAX_EDITED_LINES } from "./same-diff.ts";

/** What the author has changed since a commit that was reviewed. */
export interface DiffSince {
  /** Where the reviewed commit left the base, if the head leaves it elsewhere. */
  formerBaseSha?: string;
  /** Only where it is small and whole. */
  diff?: string;
  /** The files whose whole change the diff shows, since the author's part in it cannot be told apart. */
  inFull?: string[];
}

/** One file at the former base, the reviewed commit, the base and the head. A text is absent if it cannot be had. */
export type Versions = (string | undefined)[];

/** The author's edits to a file between two heads. Empty if there are none, and absent if that cannot be told. */
export function patchSince([formerBase, reviewed, base, head]: Versions): string | undefined {
  if (reviewed === undefined || head === undefined) return undefined;
  if (formerBase === base) return patchBetween(reviewed, head);
  if (formerBase === undefined || base === undefined) return undefined;

  return isSameEdit({ before: formerBase, after: reviewed }, { before: base, after: head }) ? "" : undefined;
}

function patchBetween(before: string, after: string): string | undefined {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_EDITED_LINES });

  return patch?.hunks
    .flatMap((hunk) => [`@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`, ...hunk.lines])
    .join("\n");
}
