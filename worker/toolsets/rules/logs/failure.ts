import { clip } from "../../../core/paging.ts";
import type { Line, LineReader } from "./lines.ts";
import { excerptOf } from "./lines.ts";
import { type Passage, StepLog } from "./step.ts";

const BUDGET = 3600;
const LINE_LENGTH = 300;
const LAST_WORDS = 8;
const OPENING_LINES = 6;
const STEP_START = /^(?:##\[group\]Run |Post job cleanup\.|Cleaning up orphan processes)/;

/** What GitHub says of the step that failed. The log itself does not name its steps. */
export interface FailedStep {
  name: string;
  startedAt?: number;
}

export interface Explanation {
  text: string;
  totalLines: number;
}

/** Finds the part of a job's log that explains its failure. */
export function failureReader(failed: FailedStep | undefined): LineReader<Explanation> {
  let step: StepLog | undefined;
  let best: { step: StepLog; rank: number } | undefined;
  let inPreamble = false;
  let totalLines = 0;

  const weigh = (): void => {
    if (!step) return;

    // Among steps that the runner failed, the first is the cause. Without any, the job was cut off at its end.
    const rank = rankOf(step, failed);
    if (!best || rank > best.rank || (rank === best.rank && !step.verdict)) best = { step, rank };
  };

  return {
    take(line) {
      totalLines = line.number;

      if (!step || STEP_START.test(line.text)) {
        weigh();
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
      weigh();
      return { totalLines, text: best ? excerptOf(select(best.step)) : "" };
    },
  };
}

/** A step that may fail without failing the job logs its errors like any other, so its name or its time decides. */
function rankOf({ heading, verdict, hasSigns }: StepLog, failed: FailedStep | undefined): number {
  const isNamed = heading.text === `##[group]${failed?.name}`;
  const isInTime = failed?.startedAt !== undefined && Date.parse(verdict?.at?.trim() ?? "") >= failed.startedAt;
  const isWork = heading.text.startsWith("##[group]Run ");

  const signs = [verdict !== undefined, isNamed, isInTime, !verdict && hasSigns, !verdict && isWork];
  return signs.reduce((rank, sign) => 2 * rank + Number(sign), 0);
}

/** Each in turn from the start and from the end: the first failure is often the cause, and the last the summary. */
function fromBothEnds(passages: Passage[]): Passage[] {
  return [...new Set(passages.flatMap((passage, index) => [passage, passages.at(-1 - index) ?? passage]))];
}

/** The most telling lines first: the outermost signs, the step's last words, reported failures, then logged errors. */
function candidatesOf({ heading, verdict, passages, tail }: StepLog): Line[] {
  const { failure, error } = passages;
  const outermost = [failure, error].flatMap((kind) => [kind.at(0)?.signs.at(0), kind.at(-1)?.signs.at(-1)]);
  const lastFirst = tail.toReversed();

  const [reported, logged] = [fromBothEnds(failure), fromBothEnds(error.toReversed())];
  const opening = ({ before, lines }: Passage): Line[] => [...lines.slice(0, OPENING_LINES), ...before];
  const whole = ({ lines }: Passage): Line[] => lines;

  return [
    ...[heading, verdict, ...outermost].filter((line) => line !== undefined),
    ...lastFirst.slice(0, LAST_WORDS),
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
    if (length > BUDGET) break;
    chosen.set(number, { number, text: shown, skipped });
  }

  return chosen.values();
}
