function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
}

/** Shows any text as one Markdown code span. */
export function codeSpan(text: string): string {
  const longestRun = longestBacktickRun(text);
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";

  return fence + padding + text.replace(/[\r\n]+/g, " ") + padding + fence;
}

/** A Markdown block that no run of backticks in the text can end early. */
export function codeBlock(text: string, info = ""): string {
  const fence = "`".repeat(Math.max(3, longestBacktickRun(text) + 1));

  return text === "" ? `${fence}${info}\n${fence}` : `${fence}${info}\n${text}\n${fence}`;
}

const CODE_SPAN_OR_WORD = /(`[^`]+`[).,:;]*)(?!\S)|\S+/g;
const PLAIN_WORD = /^[("']?[\p{L}\p{N}]+(?:['’-]\p{L}+)*[)"'.,:;?!]*$/u;
const LIST_NUMBER = /^\d+[.)]$/;

/**
 * Shows one line as it was written. GitHub finds mentions and links even in escaped text, so each word that could be
 * more than text becomes a code span.
 */
export function plainLine(text: string): string {
  const line = text.trim().replace(/\s+/g, " ");

  return line.replace(CODE_SPAN_OR_WORD, (word: string, span: string | undefined, offset: number) => {
    const isPlain = PLAIN_WORD.test(word) && !(offset === 0 && LIST_NUMBER.test(word));
    return span || isPlain ? word : codeSpan(word);
  });
}

/** Drops a code span that a cut has left open, since what it held would be read as Markdown. */
export function withoutOpenSpan(text: string): string {
  const lineStart = text.lastIndexOf("\n") + 1;
  let opener: RegExpExecArray | undefined;

  for (const run of text.slice(lineStart).matchAll(/`+/g)) {
    if (!opener) opener = run;
    else if (opener[0] === run[0]) opener = undefined;
  }

  return opener ? text.slice(0, lineStart + opener.index) : text;
}
