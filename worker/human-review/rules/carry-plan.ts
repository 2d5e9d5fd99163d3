import { linesOn, numberOn, type ShownFile, textOf } from "./change.ts";
import { matchLines } from "./line-moves.ts";
import { parsePlace, type Range, type StepPlan } from "./story.ts";
import { successors } from "./successors.ts";

/** The same walk on a later head: each step keeps its files through a rename, and its lines as they shift. */
export function carryPlan(plan: StepPlan[], before: ShownFile[], after: ShownFile[]): StepPlan[] {
  const byPath = new Map(before.map((file) => [file.path, file]));
  const successorOf = successors(before, after);

  const carryPlace = (place: string): string => {
    const { path, range } = byPath.has(place) ? { path: place, range: undefined } : parsePlace(place);
    const old = byPath.get(path);
    const now = old && successorOf(old);
    if (!old || !now) return place;
    if (!range) return now.path;

    const { start, end } = carryRange(range, old, now);
    return `${now.path}:${start}-${end}`;
  };

  return plan.map(({ text, files }) => ({ text, files: files.map(carryPlace) }));
}

/** Each end moves as far as the nearest line inside the range that is still there. */
function carryRange(range: Range, old: ShownFile, now: ShownFile): Range {
  const [from, to] = [linesOn("RIGHT", old), linesOn("RIGHT", now)];

  const shifts = [...matchLines(from.map(textOf), to.map(textOf))].flatMap(([index, there]) => {
    const [was, is] = [from[index], to[there]].map((line) => (line ? numberOn("RIGHT", line) : 0));
    return was && is && was >= range.start && was <= range.end ? [is - was] : [];
  });

  return { start: Math.max(1, range.start + (shifts.at(0) ?? 0)), end: range.end + (shifts.at(-1) ?? 0) };
}
