import type { VNode } from "preact";
import type { ActivityReport, Figures } from "../../../worker/contract.ts";
import { duration } from "../format.ts";
import { Card } from "../ui/card.tsx";
import type { Tone } from "../ui/icon.tsx";
import { Chart, Legend, type Series } from "./chart.tsx";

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
      <Card title="Rounds per pull request">
        <Chart
          labels={["1 round", "2 rounds", "3 rounds", "More"]}
          series={[{ label: "Pull requests", tone: "accent", values: report.rounds }]}
        />
      </Card>
    </div>
  );
}
