import type { Random } from "../../test/support/random.ts";

/** The pull requests that are to merge, each as the one file that it adds. */
export interface Work {
  /** In the order in which they ask to merge. */
  paths: string[];
  /** CI fails on a tree that has both files of a pair, and on no other. */
  clashes: string[][];
}

/** What it took to get through the work. */
export interface Outcome {
  merged: number;
  runs: number;
  /** The time from the first entry to the end, in units of one CI run. */
  durations: number;
}

export function draw<T>(random: Random, items: T[], count: number): T[] {
  const left = [...items];

  return Array.from({ length: count }, () => left.splice(random.below(left.length), 1)).flat();
}

export function createWork(random: Random, pulls: number, culprits: number): Work {
  const paths = Array.from({ length: pulls }, (_, place) => `src/change-${place + 1}.ts`);
  const clashing = draw(random, paths, 2 * culprits);

  return { paths, clashes: Array.from({ length: culprits }, () => clashing.splice(0, 2)) };
}

export function passes({ clashes }: Work, tree: string[]): boolean {
  return !clashes.some((pair) => pair.every((path) => tree.includes(path)));
}
