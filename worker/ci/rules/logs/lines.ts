import { pageFits } from "../../../core/paging.ts";

/** The rest of a longer line is dropped as it streams by, so that a text without line ends costs no more memory. */
const LONGEST_LINE = 16_000;

export interface Line {
  /** From 1. */
  number: number;
  text: string;
  /** When a log's line was written. */
  at?: string;
  /** How many lines just before it were dropped as being of no use. */
  skipped?: number;
}

/** Takes a text line by line, and keeps only what it needs. */
export interface LineReader<Result> {
  /** Gives `"enough"` to end the reading. */
  take(line: Line): "enough" | undefined;
  result(): Result;
}

export async function readLines<Result>(
  chunks: AsyncIterable<string> | Iterable<string>,
  reader: LineReader<Result>,
): Promise<Result> {
  let number = 0;
  let unfinished = "";

  const take = (line: string): "enough" | undefined => {
    const text = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE).toWellFormed()}… [line cut]` : line;
    return reader.take({ number: ++number, text: text.endsWith("\r") ? text.slice(0, -1) : text });
  };

  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = unfinished.length > LONGEST_LINE ? unfinished : unfinished + lines[0];
    unfinished = lines.pop() ?? "";

    for (const line of lines) if (take(line) === "enough") return reader.result();
  }

  if (unfinished !== "") take(unfinished);
  return reader.result();
}

/** Sets lines out in order. Each run of them starts with its number, from which an agent can read on. */
export function excerptOf(lines: Iterable<Line>): string {
  const ordered = [...lines].sort((left, right) => left.number - right.number);

  return ordered
    .map(({ number, text, skipped = 0 }, index) =>
      ordered[index - 1]?.number === number - skipped - 1 ? text : `[line ${number}]\n${text}`,
    )
    .join("\n");
}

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

const PAGE_LENGTH = 16_000;
const MATCHES = 30;
const CONTEXT_LINES = 2;
const CONTEXT_LENGTH = 200;

interface TextPage {
  text: string;
  /** Set where there is more: the number of lines to skip next time. */
  nextOffset?: number;
}

/** A page of the lines after the first `offset`. */
export function pageReader(offset: number): LineReader<TextPage> {
  const texts: string[] = [];
  const fits = pageFits<string>({ maxLength: PAGE_LENGTH, lengthOf: (text) => text.length + 1 });
  let nextOffset: number | undefined;

  return {
    take({ number, text }) {
      if (number <= offset) return undefined;

      if (!fits(text)) {
        nextOffset = number - 1;
        return "enough";
      }

      texts.push(text);
      return undefined;
    },
    result: () => ({ text: texts.join("\n"), nextOffset }),
  };
}

/** A page of the lines that hold `wanted`, in any letter case, each among its neighbours. */
export function searchReader(wanted: string, offset: number): LineReader<TextPage & { matches: number }> {
  const needle = wanted.toLowerCase();
  const shown = new Map<number, Line>();
  const before: Line[] = [];
  let [matches, length, showUntil] = [0, 0, 0];
  let nextOffset: number | undefined;

  const show = ({ number, text }: Line, at = 0): void => {
    const [start, end] = [Math.max(0, at - CONTEXT_LENGTH), at + needle.length + CONTEXT_LENGTH];
    const part = `${start > 0 ? "…" : ""}${text.slice(start, end).toWellFormed()}${end < text.length ? "…" : ""}`;

    shown.set(number, { number, text: part });
    length += part.length;
  };

  return {
    take(line) {
      const at = line.number > offset ? line.text.toLowerCase().indexOf(needle) : -1;

      if (at !== -1 && (matches === MATCHES || length > PAGE_LENGTH)) {
        nextOffset = line.number - 1;
        return "enough";
      }

      if (at !== -1) {
        for (const earlier of before) if (!shown.has(earlier.number)) show(earlier);
        matches++;
        showUntil = line.number + CONTEXT_LINES;
      }
      if (line.number <= showUntil) show(line, Math.max(at, 0));

      if (before.push(line) > CONTEXT_LINES) before.shift();
      return undefined;
    },
    result: () => ({ matches, text: excerptOf(shown.values()), nextOffset }),
  };
}
