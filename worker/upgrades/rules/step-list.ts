import { nonEmpty } from "../../core/lists.ts";
import { clip } from "../../core/paging.ts";
import { isRoutine, type Step } from "./step.ts";

const STEPS_LISTED = 100;
const LONGEST_NAME = 200;

export interface ListedSteps {
  /** Those that may break come first, and the indirect ones last. */
  steps?: Step[];
  omittedSteps?: number;
}

function placeOf(step: Step): number {
  return step.indirect ? 2 : Number(isRoutine(step));
}

/** The steps as a result shows them. A name or a range is a file's text, so it is kept to one short line. */
export function listSteps(steps: readonly Step[]): ListedSteps {
  const shown = (text: string): string => clip(text.replace(/[\p{C}\s]+/gu, " "), LONGEST_NAME);
  const listed = steps
    .toSorted((left, right) => placeOf(left) - placeOf(right))
    .slice(0, STEPS_LISTED)
    .map((step) => ({ ...step, name: shown(step.name), from: shown(step.from), to: shown(step.to) }));

  return { steps: nonEmpty(listed), omittedSteps: steps.length - listed.length || undefined };
}
