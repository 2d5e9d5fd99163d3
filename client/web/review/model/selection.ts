import type { Note, Side } from "../../../../worker/contract.ts";
import { type CodeRow, indexOn, numberOn, textOf } from "./parts.ts";

/**
 * The lines that a note on these rows is about. They are on one side and unbroken, as GitHub and an exact replacement
 * both need. Without `side`, it is the new code, unless the rows remove lines and add none.
 */
export function linesOfRows(rows: CodeRow[], chosen?: Side): Note["lines"] {
  const removesOnly = rows.some(({ right }) => right === undefined) && rows.every(({ left }) => left !== undefined);
  const hasChosen = chosen && rows.some((row) => indexOn(chosen, row) !== undefined);
  const side = hasChosen ? chosen : removesOnly ? "LEFT" : "RIGHT";

  const onSide = rows.map((row) => row.part.file.lines[indexOn(side, row) ?? -1]).filter((line) => line !== undefined);
  const start = numberOn(side, onSide[0]);
  const lines = onSide.filter((line, offset) => numberOn(side, line) === start + offset);
  if (lines.length === 0) return undefined;

  const crlf = lines.some(([, , text]) => text.endsWith("\r")) || undefined;
  return { side, start, end: start + lines.length - 1, code: lines.map(textOf).join("\n"), crlf };
}

export function describePlace({ path, lines }: Note): string {
  if (!lines) return path === undefined ? "the whole change" : "this file";

  const { side, start, end } = lines;
  return `${side === "LEFT" ? "old " : ""}${start === end ? `line ${end}` : `lines ${start}–${end}`}`;
}
