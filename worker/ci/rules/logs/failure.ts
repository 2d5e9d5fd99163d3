import { clip } from "../../../core/paging.ts";
import { excerptOf, type Line, type LineReader } from "./lines.ts";

/** A `failure` is a tool's own report of one. An `error` may be the cause too, or only what a passing test logged. */
type Severity = "failure" | "error";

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

/** A passing test is no failure, whatever its name. */
function severityOf(text: string): Severity | "passed" | undefined {
  if (PASSED.test(text)) return "passed";
  if (FAILURE.test(text)) return "failure";

  return ERROR.test(text) ? "error" : undefined;
}

/** Such lines of a stack trace are long and many, and lead to none of the project's code. */
function isLibraryFrame(text: string): boolean {
  return LIBRARY_FRAME.test(text);
}

const TAIL_LINES = 60;
const LINES_BEFORE = 2;
/** A failed test's report goes on to what was expected, and where. */
const LINES_AFTER: Record<Severity, number> = { failure: 24, error: 5 };
const HEADLINES = 8;
const LONGEST_PASSAGE = 30;
/** Of a step's passages of one kind, so many are kept from its start and as many from its end. */
const KEPT_AT_EACH_END = 6;

interface Passage {
  /** The lines that match a pattern. */
  matches: Line[];
  /** The first of them, and all that follows it. */
  lines: Line[];
  before: Line[];
}

interface OpenPassage {
  passage: Passage;
  severity: Severity;
  /** How many lines it will have, unless another line matches. */
  wanted: number;
}

/** The lines of one step that could explain a failure. However long the step, they take little memory. */
class StepLog {
  readonly heading: Line;
  readonly passages: Record<Severity, Passage[]> = { failure: [], error: [] };
  /** The runner's own last error, which usually gives the exit code. */
  runnerError: Line | undefined;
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

    if (line.text.startsWith("##[error]")) this.runnerError = line;
    this.#addToPassage(line);
    if (this.#recent.push(line) > 2 * TAIL_LINES) this.#recent = this.#recent.slice(-TAIL_LINES);
  }

  get tail(): Line[] {
    return this.#recent.slice(-TAIL_LINES);
  }

  get hasMatches(): boolean {
    return this.passages.failure.length + this.passages.error.length > 0;
  }

  #addToPassage(line: Line): void {
    const severity = severityOf(line.text);
    if (severity === "passed") {
      this.#open = undefined;
      return;
    }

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

    this.#open = lines.length < Math.min(open.wanted, LONGEST_PASSAGE) ? open : undefined;
  }

  #begin(severity: Severity): OpenPassage {
    const passage = { matches: [], lines: [], before: this.#recent.slice(-LINES_BEFORE) };
    const kept = this.passages[severity];
    if (kept.push(passage) > 2 * KEPT_AT_EACH_END) kept.splice(KEPT_AT_EACH_END, 1);

    return { passage, severity, wanted: 0 };
  }
}

const EXCERPT_LENGTH = 3600;
const LINE_LENGTH = 300;
const LAST_LINES = 8;
const OPENING_LINES = 6;
const STEP_START = /^(?:##\[group\]Run |Post job cleanup\.|Cleaning up orphan processes)/;

/** What GitHub says of the step that failed. The log itself does not name its steps. */
export interface FailedStep {
  name: string;
  startedAt?: number;
}

interface Explanation {
  text: string;
  totalLines: number;
}

/** Finds the part of a job's log that explains its failure. */
export function failureReader(failed: FailedStep | undefined): LineReader<Explanation> {
  let step: StepLog | undefined;
  let best: { step: StepLog; rank: number } | undefined;
  let inPreamble = false;
  let totalLines = 0;

  const keepBest = (): void => {
    if (!step) return;

    // Among steps that the runner failed, the first is the cause. Without any, the job was cut off at its end.
    const rank = rankOf(step, failed);
    if (!best || rank > best.rank || (rank === best.rank && !step.runnerError)) best = { step, rank };
  };

  return {
    take(line) {
      totalLines = line.number;

      if (!step || STEP_START.test(line.text)) {
        keepBest();
        step = new StepLog(line);
        inPreamble = line.text.startsWith("##[group]Run ");
      }

      // A step begins by echoing its script and its environment, where "error" means nothing.
      if (line.text.startsWith("##[error]")) inPreamble = false;
      if (!inPreamble) step.add(line);
      else if (line.text === "##[endgroup]") inPreamble = false;
      return undefined;
    },

    result() {
      keepBest();
      return { totalLines, text: best ? excerptOf(select(best.step)) : "" };
    },
  };
}

/** A step that may fail without failing the job logs its errors like any other, so its name or its time decides. */
function rankOf({ heading, runnerError, hasMatches }: StepLog, failed: FailedStep | undefined): number {
  const isNamed = heading.text === `##[group]${failed?.name}`;
  const isInTime = failed?.startedAt !== undefined && Date.parse(runnerError?.at?.trim() ?? "") >= failed.startedAt;
  const isWork = heading.text.startsWith("##[group]Run ");

  const evidence = [runnerError !== undefined, isNamed, isInTime, !runnerError && hasMatches, !runnerError && isWork];
  return evidence.reduce((rank, holds) => 2 * rank + Number(holds), 0);
}

/** Alternately from the start and from the end: the first failure is often the cause, and the last the summary. */
function fromBothEnds(passages: Passage[]): Passage[] {
  return [...new Set(passages.flatMap((passage, index) => [passage, passages.at(-1 - index) ?? passage]))];
}

/** The most useful lines first: the outermost matches, the step's last lines, reported failures, then logged errors. */
function candidatesOf({ heading, runnerError, passages, tail }: StepLog): Line[] {
  const { failure, error } = passages;
  const outermost = [failure, error].flatMap((kind) => [kind.at(0)?.matches.at(0), kind.at(-1)?.matches.at(-1)]);
  const lastFirst = tail.toReversed();

  const [reported, logged] = [fromBothEnds(failure), fromBothEnds(error.toReversed())];
  const opening = ({ before, lines }: Passage): Line[] => [...lines.slice(0, OPENING_LINES), ...before];
  const whole = ({ lines }: Passage): Line[] => lines;

  return [
    ...[heading, runnerError, ...outermost].filter((line) => line !== undefined),
    ...lastFirst.slice(0, LAST_LINES),
    ...[...reported, ...logged.slice(0, 1)].flatMap(opening),
    ...reported.flatMap(whole),
    ...logged.flatMap(opening),
    ...logged.flatMap(whole),
    ...lastFirst,
  ];
}

function select(step: StepLog): Iterable<Line> {
  const chosen = new Map<number, Line>();
  let length = 0;
  for (const { number, text, skipped } of candidatesOf(step)) {
    if (chosen.has(number)) continue;

    const shown = clip(text.replace(/^##\[(?:end)?group\]/, ""), LINE_LENGTH);
    length += shown.length + 1;
    if (length > EXCERPT_LENGTH) break;
    chosen.set(number, { number, text: shown, skipped });
  }

  return chosen.values();
}
