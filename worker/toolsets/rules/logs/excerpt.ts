import type { Line } from "./lines.ts";

/** Sets lines out in order. Each run of them starts with its number, from which an agent can read on. */
export function excerptOf(lines: Iterable<Line>): string {
  const ordered = [...lines].sort((left, right) => left.number - right.number);

  return ordered
    .map(({ number, text, skipped = 0 }, index) =>
      ordered[index - 1]?.number === number - skipped - 1 ? text : `[line ${number}]\n${text}`,
    )
    .join("\n");
}
