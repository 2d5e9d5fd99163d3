import { type Outcome, passes, type Work } from "../queue/work.ts";

/**
 * A model of a queue that builds each pull request on top of all ahead of it, `depth` at a time. The first that fails
 * is ejected, and those behind it are built again. Only CI takes time. With a depth of 1, it tests one at a time.
 */
export function speculativeQueue(work: Work, depth: number): Outcome {
  const waiting = [...work.paths];
  const main: string[] = [];
  let runs = 0;
  let durations = 0;

  while (waiting.length > 0) {
    const building = waiting.slice(0, depth);
    const results = building.map((_, place) => passes(work, [...main, ...building.slice(0, place + 1)]));
    runs += results.length;
    durations++;

    const culprit = results.indexOf(false);
    main.push(...waiting.splice(0, culprit === -1 ? building.length : culprit));
    if (culprit !== -1) waiting.shift();
  }

  return { merged: main.length, runs, durations };
}
