import type { Line, LineReader } from "./lines.ts";
import { excerptOf } from "./lines.ts";

const PAGE_LENGTH = 16_000;
const MATCHES = 30;
const CONTEXT_LINES = 2;
const CONTEXT_LENGTH = 200;

export interface TextPage {
  text: string;
  /** Set where there is more: the number of lines to skip next time. */
  nextOffset?: number;
}

/** A page of the lines after the first `offset`. */
export function pageReader(offset: number): LineReader<TextPage> {
  const texts: string[] = [];
  let length = 0;
  let nextOffset: number | undefined;

  return {
    take({ number, text }) {
      if (number <= offset) return undefined;

      length += text.length + 1;
      if (length > PAGE_LENGTH && texts.length > 0) {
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
