import type { Line } from "./lines.ts";

const TAIL_LINES = 60;
const LINES_BEFORE = 2;
const LINES_AFTER = 6;
const LONGEST_PASSAGE = 16;
/** Of a step's passages, so many are kept from its start and as many from its end. */
const KEPT_AT_EACH_END = 8;

/** How compilers, test runners and package managers mark a failure. A passing test that is named "…error" is none. */
const TROUBLE = new RegExp(
  [
    /^##\[error\](?!Process completed)/,
    /\b(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?:/,
    /\d {1,9}error {2}/,
    /(?:Error|Exception)(?: \[\w+\])?:/,
    /\b(?:ERROR|FAIL|FAILED|FAILURE|FATAL)\b/,
    /^npm (?:error|ERR!)|panicked at|Segmentation fault|command not found/,
    /^\s*(?:not ok |E {3}|[✗✕✖×●] |Traceback |Failure\/Error)/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

export function isTrouble({ text }: Line): boolean {
  return TROUBLE.test(text);
}

/** The lines of one step that could explain a failure. However long the step, they take little memory. */
export class StepLog {
  readonly heading: Line;
  /** Each is a sign of trouble, with the lines around it. */
  readonly passages: Line[][] = [];
  /** The runner's own last error, which usually gives the exit code. */
  verdict: Line | undefined;
  #recent: Line[] = [];
  #passageEndsAt = 0;

  constructor(heading: Line) {
    this.heading = heading;
  }

  add(line: Line): void {
    if (line.text.startsWith("##[error]")) this.verdict = line;

    const open = line.number <= this.#passageEndsAt ? this.passages.at(-1) : undefined;
    const hasRoom = open !== undefined && open.length < LONGEST_PASSAGE;
    if (hasRoom) open.push(line);

    if (isTrouble(line)) {
      if (!hasRoom) this.passages.push([...this.#recent.slice(-LINES_BEFORE), line]);
      if (this.passages.length > 2 * KEPT_AT_EACH_END) this.passages.splice(KEPT_AT_EACH_END, 1);
      this.#passageEndsAt = line.number + LINES_AFTER;
    }

    if (this.#recent.push(line) > 2 * TAIL_LINES) this.#recent = this.#recent.slice(-TAIL_LINES);
  }

  get tail(): Line[] {
    return this.#recent.slice(-TAIL_LINES);
  }
}
