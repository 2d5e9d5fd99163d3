import type { VNode } from "preact";
import type { Tone } from "../ui/icon.tsx";

export interface Series {
  label: string;
  tone: Tone;
  values: number[];
}

interface Props {
  /** One for each bar. */
  labels: string[];
  /** Stacked, the first at the bottom. */
  series: Series[];
  /** Round values for the middle of the axis, in rising order. */
  scale?: number[];
  format?(value: number): string;
}

const COUNTS = [1, 10, 100, 1000, 10_000].flatMap((power) => [1, 2, 3, 5].map((step) => step * power));
const MOST_LABELS = 4;

export function Legend({ series }: { series: Series[] }): VNode {
  return (
    <ul class="legend">
      {series.map(({ label, tone }) => (
        <li key={label}>
          <span class="dot" data-tone={tone} />
          {label}
        </li>
      ))}
    </ul>
  );
}

/** Bars as a list of plain elements: they fit any width, and a screen reader gets every figure. */
export function Chart({ labels, series, scale = COUNTS, format = String }: Props): VNode {
  const bars = labels.map((label, position) => {
    const parts = series.map((one) => ({ ...one, value: one.values[position] ?? 0 })).filter(({ value }) => value > 0);
    return { label, parts, total: parts.reduce((sum, { value }) => sum + value, 0) };
  });

  const highest = Math.max(...bars.map(({ total }) => total));
  if (highest === 0) return <p class="chart chart-empty">None in this time</p>;

  const middle = scale.find((step) => 2 * step >= highest) ?? Math.ceil(highest / 2);
  const every = Math.ceil(labels.length / MOST_LABELS);
  const isLabelled = (position: number): boolean => position % every === Math.floor((every - 1) / 2);

  return (
    <div class="chart">
      <div class="chart-axis" aria-hidden="true">
        <span>{format(2 * middle)}</span>
        <span>{format(middle)}</span>
        <span>0</span>
      </div>

      <ol class="chart-bars">
        {bars.map(({ label, parts }, position) => (
          <li key={position} data-label={isLabelled(position) ? label : undefined} aria-hidden={parts.length === 0}>
            {parts.map(({ tone, value }) => (
              <span key={tone} class="bar" data-tone={tone} style={{ height: `${(50 * value) / middle}%` }} />
            ))}
            {parts.length > 0 && (
              <span class="chart-tip" data-side={position < bars.length / 2 ? "right" : "left"}>
                <strong>{label}</strong>
                {parts.map((part) => (
                  <span key={part.label}>
                    {part.label}: {format(part.value)}
                  </span>
                ))}
              </span>
            )}
          </li>
        ))}
      </ol>
    </div>
  );
}
