import type { Dependency, Statement } from "./ecosystem.ts";

/** A stretch of a file that may differ. Its reader has checked that it holds nothing but what `dependencies` say. */
export interface Span {
  start: number;
  end: number;
  dependencies: Dependency[];
}

/** For a file in which every character may count, such as a script: all of it but the spans must stay as it is. */
export function statementsAround(text: string, spans: readonly Span[]): Statement[] {
  const statements: Statement[] = [];
  const last: Span = { start: text.length, end: text.length, dependencies: [] };
  let line = 1;
  let position = 0;

  for (const { start, end, dependencies } of [...spans.toSorted((left, right) => left.start - right.start), last]) {
    if (start < position) throw new SyntaxError("Two dependencies overlap.");

    for (const piece of text.slice(position, start).split(/(?<=\n)/)) {
      statements.push({ label: `line ${line}`, text: piece });
      if (piece.endsWith("\n")) line++;
    }
    for (const dependency of dependencies) statements.push({ label: `line ${line}`, text: "", dependency });
    position = end;
  }

  return statements;
}

/** The span of a named group, in a match of an expression with the flag `d`. */
export function spanOf(match: RegExpExecArray, group: string, dependencies: Dependency[]): Span {
  const [start, end] = match.indices?.groups?.[group] ?? [];
  if (start === undefined || end === undefined) throw new SyntaxError(`A match has no ${group}.`);

  return { start, end, dependencies };
}
