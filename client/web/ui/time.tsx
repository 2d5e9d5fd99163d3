import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { span } from "../format.ts";

const tick = signal(0);
setInterval(() => tick.value++, 5000);

function useNow(): number {
  tick.value;
  return Date.now();
}

/** How far a moment is from now, kept current. `bare` leaves out "ago" and "in". */
export function Time({ at, bare }: { at: string | number; bare?: boolean }): VNode {
  const date = new Date(at);
  const passed = useNow() - date.getTime();

  // Two clocks never quite agree, so a moment just ahead counts as now.
  const phrase = passed < -10_000 ? `in ${span(-passed)}` : passed < 5000 ? "just now" : `${span(passed)} ago`;

  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {bare ? span(passed) : phrase}
    </time>
  );
}
