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
