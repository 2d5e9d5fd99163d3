import { FrameFilter } from "./frames.ts";
import type { Line } from "./lines.ts";
import {
  DETAIL,
  DIFF_HEADER,
  failedTestIn,
  GO_OUTPUT_OF,
  GO_RESULT,
  LINT_PROBLEM,
  MESSAGE_FOLLOWS,
  PYTEST_HEADING,
  type Severity,
  SUMMARY,
  severityOf,
  UNFORMATTED_FILE,
} from "./patterns.ts";

const TAIL_LINES = 60;
const LINES_BEFORE = 2;
/** A failed test's report goes on to what was expected, and where. */
const LINES_AFTER: Record<Severity, number> = { failure: 24, error: 5 };
const HEADLINES = 8;
const LONGEST_PASSAGE = 30;
/** Of a step's passages of one kind, so many are kept from its start and as many from its end. */
const KEPT_AT_EACH_END = 6;
const MAX_FILES = 40;
const MAX_TESTS = 20;
const MAX_ERRORS = 1000;
const NAME_LENGTH = 200;
/** Maven gives the cause at the end of a long line. */
const ERROR_LENGTH = 1000;
const GO_TESTS_KEPT = 1000;
const GO_LINES_KEPT = 12;

export interface StepLine extends Line {
  /** The line that says which file or test it is about. It is never shown without that. */
  under?: StepLine;
  /** Set for a linter's warning, and for the name of a file until one of its problems is an error. */
  harmless?: boolean;
}

export interface Passage {
  /** The lines that match a pattern. */
  matches: StepLine[];
  /** The first of them, and all that follows it. */
  lines: StepLine[];
  before: StepLine[];
}

interface OpenPassage {
  passage: Passage;
  severity: Severity;
  /** How many lines it will have, unless another line matches. */
  wanted: number;
}

/** The lines of one step that could explain a failure. However long the step, they take little memory. */
export class StepLog {
  readonly heading: Line;
  readonly passages: Record<Severity, Passage[]> = { failure: [], error: [] };
  /** The text of every line that states a cause, for the fingerprint. */
  readonly errors: Record<Severity, Set<string>> = { failure: new Set(), error: new Set() };
  readonly tests = new Set<string>();
  /** The runner's own last error, which usually gives the exit code. */
  runnerError: Line | undefined;
  hasLintErrors = false;
  readonly #frames = new FrameFilter((line) => this.#take(line));
  readonly #unformatted: Line[] = [];
  readonly #diffHeaders: Line[] = [];
  readonly #goOutput = new Map<string, StepLine[]>();
  #goTest: { name: string; line: Line } | undefined;
  #title: StepLine | undefined;
  #pytestHeading: Line | undefined;
  #recent: StepLine[] = [];
  #open: OpenPassage | undefined;
  #awaitsMessage = false;

  constructor(heading: Line) {
    this.heading = heading;
  }

  add(line: Line): void {
    this.#frames.add(line);
  }

  end(): void {
    this.#frames.flush();
  }

  get tail(): StepLine[] {
    return this.#recent.slice(-TAIL_LINES);
  }

  get hasMatches(): boolean {
    return this.passages.failure.length + this.passages.error.length > 0;
  }

  /** One line for each file that a formatter would change. */
  get files(): Line[] {
    return this.#unformatted.length > 0 ? this.#unformatted : this.#diffHeaders;
  }

  #take(line: StepLine): void {
    const { text } = line;
    if (text.startsWith("##[error]")) this.runnerError = line;
    if (this.#holdsGoOutput(line)) return;

    this.#placeUnderHeading(line);
    this.#noteFile(line);

    const test = this.tests.size < MAX_TESTS && failedTestIn(text);
    if (test) this.tests.add(test.slice(0, NAME_LENGTH));

    const severity = severityOf(text);
    if (severity === "passed") this.#open = undefined;
    else this.#addToPassage(line, severity);

    if (this.#recent.push(line) > 2 * TAIL_LINES) this.#recent = this.#recent.slice(-TAIL_LINES);
  }

  /** Keeps each Go test's messages aside until its result, and reports those of one that failed. */
  #holdsGoOutput(line: StepLine): boolean {
    const name = GO_OUTPUT_OF.exec(line.text)?.[1];
    if (name !== undefined) {
      this.#goTest = { name, line };
      this.#open = undefined;
      return true;
    }
    if (!this.#goTest) return false;

    const [, result, ended = ""] = GO_RESULT.exec(line.text) ?? [];
    if (result) {
      if (result === "FAIL") this.#reportGoOutput(ended);
      this.#goOutput.delete(ended);
      this.#goTest = { name: "", line };
      return result !== "FAIL";
    }

    // A race or a panic is printed without indent, and may end the run before any result.
    if (this.#goTest.name === "" || !/^(?:##\[error\])? {4}/.test(line.text)) return false;

    const lines = this.#goOutput.get(this.#goTest.name) ?? [];
    this.#goOutput.set(this.#goTest.name, lines);
    if (lines.push({ ...line, under: this.#goTest.line }) > GO_LINES_KEPT) lines.splice(GO_LINES_KEPT / 3, 1);
    if (this.#goOutput.size > GO_TESTS_KEPT) this.#goOutput.delete(this.#goOutput.keys().next().value ?? "");
    return true;
  }

  #reportGoOutput(name: string): void {
    const lines = this.#goOutput.get(name) ?? [];
    if (lines.length === 0) return;

    this.#keep("failure", { matches: lines, lines, before: [] });
    for (const { text } of lines) this.#noteError("failure", text);
  }

  #placeUnderHeading(line: StepLine): void {
    const level = LINT_PROBLEM.exec(line.text)?.[1];

    if (level && this.#title) {
      line.under = this.#title;
      line.harmless = level === "warning";
      this.#title.harmless = line.harmless && (this.#title.harmless ?? true);
      this.hasLintErrors ||= !line.harmless;
    } else if (PYTEST_HEADING.test(line.text)) this.#pytestHeading = line;
    else if (line.text.startsWith("E   ")) line.under = this.#pytestHeading;
    else if (/^\S/.test(line.text)) this.#title = line;
  }

  #noteFile(line: Line): void {
    const files = UNFORMATTED_FILE.test(line.text)
      ? this.#unformatted
      : DIFF_HEADER.test(line.text) && this.#diffHeaders;
    if (!files) return;

    if (files.length < MAX_FILES) files.push(line);
    this.#noteError("failure", line.text);
  }

  #addToPassage(line: StepLine, severity: Severity | undefined): void {
    // One report's matches are close together. A later one begins the next report, which gets its own room.
    const isNext =
      severity === "failure" &&
      this.#open &&
      (this.#open.severity === "error" || this.#open.passage.lines.length > HEADLINES);
    const open = severity && (isNext || !this.#open) ? this.#begin(severity) : this.#open;
    if (!open) return;

    const { lines, matches } = open.passage;
    lines.push(line);
    if (severity) {
      matches.push(line);
      open.wanted = Math.max(open.wanted, lines.length + LINES_AFTER[severity]);
    }

    this.#capture(line, open.severity, severity !== undefined);
    this.#open = lines.length < Math.min(open.wanted, LONGEST_PASSAGE) ? open : undefined;
  }

  #capture({ text, under }: StepLine, severity: Severity, isMatch: boolean): void {
    if (text === "" || !(isMatch || this.#awaitsMessage || DETAIL.test(text))) return;

    this.#awaitsMessage = MESSAGE_FOLLOWS.test(text);
    if (!SUMMARY.test(text)) this.#noteError(severity, under ? `${under.text} ${text}` : text);
  }

  #noteError(severity: Severity, text: string): void {
    const errors = this.errors[severity];

    if (errors.size < MAX_ERRORS) errors.add(text.slice(0, ERROR_LENGTH));
  }

  #begin(severity: Severity): OpenPassage {
    const passage = { matches: [], lines: [], before: this.#recent.slice(-LINES_BEFORE) };
    this.#keep(severity, passage);

    return { passage, severity, wanted: 0 };
  }

  #keep(severity: Severity, passage: Passage): void {
    const kept = this.passages[severity];

    if (kept.push(passage) > 2 * KEPT_AT_EACH_END) kept.splice(KEPT_AT_EACH_END, 1);
  }
}
