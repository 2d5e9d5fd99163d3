import type { VNode } from "preact";
import type { ActivityReport, Figures } from "../../../worker/contract.ts";
import { decimal, duration } from "../format.ts";
import { Card, type Tone } from "../ui/index.ts";

interface Series {
  label: string;
  tone: Tone;
  values: number[];
}

interface ChartProps {
  /** One for each bar. */
  labels: string[];
  /** Stacked, the first at the bottom. */
  series: Series[];
  /** Round values for the middle of the axis, in rising order. */
  scale?: number[];
  format?(value: number): string;
}

const COUNTS = [1, 10, 100, 1000, 10_000].flatMap((power) => [1, 2, 3, 5].map((step) => step * power));
const FRACTIONS = [0.05, 0.1, 0.25, 0.5, ...COUNTS];
const MOST_LABELS = 4;

function Legend({ series }: { series: Series[] }): VNode {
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
function Chart({ labels, series, scale = COUNTS, format = String }: ChartProps): VNode {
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

const LABELS: Record<ActivityReport["range"], Intl.DateTimeFormatOptions> = {
  "15m": { hour: "numeric", minute: "2-digit" },
  "1h": { hour: "numeric", minute: "2-digit" },
  "24h": { hour: "numeric", minute: "2-digit" },
  "7d": { weekday: "short", hour: "numeric" },
  "30d": { month: "short", day: "numeric" },
};

const SECONDS = [1, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];
const DURATIONS = SECONDS.map((seconds) => seconds * 1000);

export function Charts({ report }: { report: ActivityReport }): VNode {
  const labels = report.series.map(({ from }) => new Date(from).toLocaleString(undefined, LABELS[report.range]));
  const series = (label: string, tone: Tone, pick: (figures: Figures) => number | null): Series => ({
    label,
    tone,
    values: report.series.map((figures) => pick(figures) ?? 0),
  });

  const counted = {
    Reviews: [
      series("Approved", "green", ({ verdicts }) => verdicts.approve),
      series("Changes", "amber", ({ verdicts }) => verdicts.requestChanges),
      series("Comment", "neutral", ({ verdicts }) => verdicts.comment),
    ],
    Merges: [
      series("By the gate", "accent", ({ merges }) => merges.gate),
      series("On GitHub", "neutral", ({ merges }) => merges.other),
    ],
    "Second opinions": [
      series("Agree", "green", ({ secondOpinions }) => secondOpinions.agree),
      series("Mixed", "amber", ({ secondOpinions }) => secondOpinions.mixed),
      series("Disagree", "red", ({ secondOpinions }) => secondOpinions.disagree),
    ],
  };

  const timed = {
    "Time in queue": [series("Median", "blue", ({ medianQueueMs }) => medianQueueMs)],
    "Time to claim": [series("Median", "blue", ({ medianClaimMs }) => medianClaimMs)],
    "Time to review": [series("Median", "blue", ({ medianReviewMs }) => medianReviewMs)],
  };

  return (
    <div class="charts">
      {Object.entries(counted).map(([title, stacked]) => (
        <Card key={title} title={title} aside={<Legend series={stacked} />}>
          <Chart labels={labels} series={stacked} />
        </Card>
      ))}
      {Object.entries(timed).map(([title, medians]) => (
        <Card key={title} title={title} aside={<Legend series={medians} />}>
          <Chart labels={labels} series={medians} scale={DURATIONS} format={duration} />
        </Card>
      ))}
      <Card title="CI runs per merge" note="In the queue">
        <Chart
          labels={labels}
          series={[series("Mean", "accent", ({ meanCiRuns }) => meanCiRuns)]}
          scale={FRACTIONS}
          format={decimal}
        />
      </Card>
      <Card title="Rounds per pull request">
        <Chart
          labels={["1 round", "2 rounds", "3 rounds", "More"]}
          series={[{ label: "Pull requests", tone: "accent", values: report.rounds }]}
        />
      </Card>
    </div>
  );
}
