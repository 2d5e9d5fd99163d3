import type { Side } from "./change.ts";

/** A Markdown block that no run of backticks in the text can end early. */
export function codeBlock(text: string, info = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);

  return text === "" ? `${fence}${info}\n${fence}` : `${fence}${info}\n${text}\n${fence}`;
}

export function placeOf(path: string, { side, start, end }: { side: Side; start: number; end: number }): string {
  return `${path}:${start === end ? end : `${start}-${end}`}${side === "LEFT" ? " (old side)" : ""}`;
}
