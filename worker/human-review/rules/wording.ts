import type { Side } from "./change.ts";

export function placeOf(path: string, { side, start, end }: { side: Side; start: number; end: number }): string {
  return `${path}:${start === end ? end : `${start}-${end}`}${side === "LEFT" ? " (old side)" : ""}`;
}
