import type { Random } from "../test/support/random.ts";

export type Suite = (random: Random) => Promise<void>;

type Cell = string | number;

export function printTable(title: string, head: string[], rows: Cell[][]): void {
  const line = (cells: Cell[]): string => `| ${cells.map((cell) => cell.toLocaleString("en-US")).join(" | ")} |`;

  console.log(["", `### ${title}`, "", line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}

export function percentile(values: number[], share: number): number {
  const sorted = values.toSorted((left, right) => left - right);

  return sorted[Math.ceil(share * sorted.length) - 1] ?? Number.NaN;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}

export function duration(ms: number): string {
  if (ms >= 10_000) return `${(ms / 1000).toFixed(1)} s`;

  return `${Math.abs(ms) < 10 ? ms.toFixed(1) : Math.round(ms)} ms`;
}

/** As "p50 / p95". */
export function spread(times: number[]): string {
  return `${duration(median(times))} / ${duration(percentile(times, 0.95))}`;
}

export function against(target: string, met: boolean): string {
  return `${target}: ${met ? "met" : "**missed**"}`;
}
