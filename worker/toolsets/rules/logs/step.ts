import type { Line } from "./lines.ts";

/** A `failure` is a tool's own report of one. An `error` may be the cause too, or only what a passing test logged. */
export type Sign = "failure" | "error";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

/** How compilers, test runners and package managers report. */
const FAILURE = anyOf(
  /^##\[error\](?!Process completed)/,
  /\b(?:error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+| during build)?:/,
  /\d {1,9}error {2}/,
  /\b(?:FAIL|FAILED|FAILURE)\b/,
  /^(?:npm (?:error|ERR!)|\[ERROR\]|e: |Failures:)/,
  /panicked at|Segmentation fault|command not found|undefined reference/,
  /^\s*(?:not ok |E {3}|[✗✕✖×] |● (?!Console)|Failure\/Error|Failed \S.* \[(?:\d|< )|\d+ failing)/,
);

const ERROR = anyOf(
  /(?:Error|Exception)(?: \[\w+\])? ?:/,
  /^[^\s:]+:\d+: \w*(?:Error|Exception)$/,
  /\b(?:ERROR|FATAL)\b/,
  /^\s*(?:Traceback |Caused by:)/,
  /^[^\s:]+:\d+:\d+: (?!warning|note)/,
);

const PASSED = /^\s*(?:[✓✔√] |ok |PASS |--- PASS|Passed )/;

const LIBRARY_FRAME =
  /^[\s#]*at (?:.*(?:node_modules|node:internal|<anonymous>\)$|\/rustc\/)|(?:java|jdk|sun|System|org\.(?:junit|gradle))\.)/;

/** A passing test gives no sign, whatever its name. */
export function signOf(text: string): Sign | "passed" | undefined {
  if (PASSED.test(text)) return "passed";
  if (FAILURE.test(text)) return "failure";

  return ERROR.test(text) ? "error" : undefined;
}

/** Such lines of a stack trace are long and many, and lead to none of the project's code. */
export function isLibraryFrame(text: string): boolean {
  return LIBRARY_FRAME.test(text);
}

const TAIL_LINES = 60;
const LINES_BEFORE = 2;
/** A failed test's report goes on to what was expected, and where. */
const LINES_AFTER: Record<Sign, number> = { failure: 24, error: 5 };
const HEADLINES = 8;
const LONGEST_PASSAGE = 30;
/** Of a step's passages of one kind, so many are kept from its start and as many from its end. */
const KEPT_AT_EACH_END = 6;

export interface Passage {
  /** The lines that give a sign. */
  signs: Line[];
  /** The first of them, and all that follows it. */
  lines: Line[];
  before: Line[];
}

interface OpenPassage {
  passage: Passage;
  sign: Sign;
  /** How many lines it will have, unless another sign comes. */
  wanted: number;
}

/** The lines of one step that could explain a failure. However long the step, they take little memory. */
export class StepLog {
  readonly heading: Line;
  readonly passages: Record<Sign, Passage[]> = { failure: [], error: [] };
  /** The runner's own last error, which usually gives the exit code. */
  verdict: Line | undefined;
  #recent: Line[] = [];
  #open: OpenPassage | undefined;
  #skipped = 0;

  constructor(heading: Line) {
    this.heading = heading;
  }

  add(given: Line): void {
    if (isLibraryFrame(given.text)) {
      this.#skipped++;
      return;
    }

    const line = this.#skipped > 0 ? { ...given, skipped: this.#skipped } : given;
    this.#skipped = 0;

    if (line.text.startsWith("##[error]")) this.verdict = line;
    this.#file(line);
    if (this.#recent.push(line) > 2 * TAIL_LINES) this.#recent = this.#recent.slice(-TAIL_LINES);
  }

  get tail(): Line[] {
    return this.#recent.slice(-TAIL_LINES);
  }

  get hasSigns(): boolean {
    return this.passages.failure.length + this.passages.error.length > 0;
  }

  #file(line: Line): void {
    const sign = signOf(line.text);
    if (sign === "passed") {
      this.#open = undefined;
      return;
    }

    // One report's signs are close together. A later one begins the next report, which gets its own room.
    const isNext =
      sign === "failure" && this.#open && (this.#open.sign === "error" || this.#open.passage.lines.length > HEADLINES);
    const open = sign && (isNext || !this.#open) ? this.#begin(sign) : this.#open;
    if (!open) return;

    const { lines, signs } = open.passage;
    lines.push(line);
    if (sign) {
      signs.push(line);
      open.wanted = Math.max(open.wanted, lines.length + LINES_AFTER[sign]);
    }

    this.#open = lines.length < Math.min(open.wanted, LONGEST_PASSAGE) ? open : undefined;
  }

  #begin(sign: Sign): OpenPassage {
    const passage = { signs: [], lines: [], before: this.#recent.slice(-LINES_BEFORE) };
    const kept = this.passages[sign];
    if (kept.push(passage) > 2 * KEPT_AT_EACH_END) kept.splice(KEPT_AT_EACH_END, 1);

    return { passage, sign, wanted: 0 };
  }
}
