import { CST, Lexer } from "yaml";

/** The line on which a text passes so many tokens, not counting space and comments. It is found without parsing. */
export function lineOverLimit(text: string, maxTokens: number): number | undefined {
  let line = 1;
  let tokens = 0;

  for (const token of new Lexer().lex(text)) {
    const type = CST.tokenType(token);
    if (type !== "space" && type !== "newline" && type !== "comment" && ++tokens > maxTokens) return line;

    line += token.split("\n").length - 1;
  }

  return undefined;
}
