import type { Line, LineReader } from "./lines.ts";

const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z ?/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes, links and other controls
const CONTROLS = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\([A-Z]|[\x00-\x08\x0b-\x1f\x7f]/g;

function clean({ number, text: raw }: Line): Line {
  const stamp = TIMESTAMP.exec(raw)?.[0] ?? "";
  const text = raw.slice(stamp.length).trimEnd();

  // A progress bar redraws its line, and a terminal shows only the last drawing.
  const drawn = text.slice(text.lastIndexOf("\r") + 1);
  return { number, text: drawn.replace(CONTROLS, ""), at: stamp };
}

/** Gives a reader a job's log as a person sees it: without timestamps or colour codes. */
export function cleaned<Result>(reader: LineReader<Result>): LineReader<Result> {
  return { take: (line) => reader.take(clean(line)), result: () => reader.result() };
}
