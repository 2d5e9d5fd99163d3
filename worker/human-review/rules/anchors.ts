import { diffArrays } from "diff";
import { z } from "zod";
import { strictObject } from "../../core/input.ts";
import { type Line, numberOn, type ShownFile, type Side, textOf } from "./change.ts";
import { type DraftEntry, LONGEST_TEXT, NOTE_KINDS, type Note } from "./draft.ts";
import { tidyPath } from "./story.ts";

/** Files that differ by more lines than this are taken to have nothing in common. */
const MAX_EDITS = 2000;

export const textInput = z.string().max(LONGEST_TEXT);
export const pathInput = z.string().min(1).max(4096);

export const linesInput = {
  line: z.int().positive(),
  startLine: z.int().positive().optional(),
  side: z.enum(["LEFT", "RIGHT"]).optional().describe("LEFT is the old code. Default: RIGHT"),
};

export const prefillInput = strictObject({
  path: pathInput.optional(),
  ...linesInput,
  line: linesInput.line.optional(),
  kind: z.enum(NOTE_KINDS).optional(),
  body: textInput,
  replacement: textInput.optional(),
});

/** Makes a note of an agent's comment, or says why it fits nowhere. */
export function placeNote(files: ShownFile[], id: string, prefill: z.infer<typeof prefillInput>): Note | string {
  const { line, startLine = line, side = "RIGHT", body, replacement } = prefill;
  const kind = prefill.kind ?? (replacement === undefined ? "COMMENT" : "MODIFY");
  const note: Note = { type: "note", id, kind, body, replacement, prefilled: true };

  if (kind === "MODIFY" && (replacement === undefined || !line || side === "LEFT")) {
    return "MODIFY takes a replacement, and a line on the RIGHT side";
  }
  if (prefill.path === undefined) return startLine ? "it has a line but no path" : note;

  const path = tidyPath(prefill.path);
  const file = files.find((one) => one.path === path) ?? files.find((one) => one.oldPath === path);
  if (!file) return "no such file is shown";
  if (!startLine) return { ...note, path: file.path };

  const end = line ?? startLine;
  const found = linesOn(side, file).filter((one) => numberOn(side, one) >= startLine && numberOn(side, one) <= end);
  if (found.length === 0 || found.length !== end - startLine + 1) return `no such lines are shown on the ${side} side`;

  const code = found.map(textOf).join("\n");
  if (code.length > LONGEST_TEXT) return "it covers too much code";

  const crlf = found.some(([, , text]) => text.endsWith("\r")) || undefined;
  return { ...note, path: file.path, lines: { side, start: startLine, end, code, crlf } };
}

/** Carries a draft over to a new head. A note follows its lines, and a file that changed is no longer seen. */
export function carryDraft(draft: DraftEntry[], before: ShownFile[], after: ShownFile[]): DraftEntry[] {
  const pairOf = (path: string): [ShownFile | undefined, ShownFile | undefined] => {
    const old = before.find((file) => file.path === path);
    const origin = old?.oldPath ?? path;

    return [
      old,
      after.find((file) => file.path === path) ?? after.find((file) => (file.oldPath ?? file.path) === origin),
    ];
  };

  return draft.flatMap((entry): DraftEntry[] => {
    if (entry.type === "note" && entry.path !== undefined) return [carryNote(entry, ...pairOf(entry.path))];
    if (entry.type !== "seen") return [entry];

    const [old, now] = pairOf(entry.id);
    return old && !old.binary && JSON.stringify(old) === JSON.stringify(now) ? [entry] : [];
  });
}

function carryNote(note: Note, old: ShownFile | undefined, now: ShownFile | undefined): Note {
  const { lines } = note;
  if (!now) return { ...note, outdated: true };
  if (!lines) return { ...note, path: now.path, outdated: undefined };

  const moves = old && !note.outdated ? lineMoves(lines.side, old, now) : new Map<number, number>();
  const start = moves.get(lines.start);
  const offsets = Array.from({ length: Math.min(lines.end - lines.start + 1, moves.size + 1) }, (_, offset) => offset);
  if (start === undefined || offsets.some((offset) => moves.get(lines.start + offset) !== start + offset)) {
    return { ...note, path: now.path, outdated: true };
  }

  return { ...note, path: now.path, lines: { ...lines, start, end: start + lines.end - lines.start } };
}

/** For each line that both versions have, its new number by its old. */
function lineMoves(side: Side, old: ShownFile, now: ShownFile): Map<number, number> {
  const [from, to] = [linesOn(side, old), linesOn(side, now)];
  const moves = new Map<number, number>();
  let [left, right] = [0, 0];

  for (const { added, removed, count } of diffArrays(from.map(textOf), to.map(textOf), { maxEditLength: MAX_EDITS }) ??
    []) {
    for (let step = 0; step < count; step++) {
      const was = added ? undefined : from[left++];
      const is = removed ? undefined : to[right++];
      if (was && is) moves.set(numberOn(side, was), numberOn(side, is));
    }
  }

  return moves;
}

function linesOn(side: Side, { lines }: ShownFile): Line[] {
  return lines.filter((line) => numberOn(side, line) > 0);
}
