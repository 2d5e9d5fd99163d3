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
