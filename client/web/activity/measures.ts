import type { Figures } from "../../../worker/contract.ts";
import { duration, plural } from "../format.ts";

interface Measure {
  label: string;
  value(figures: Figures): string;
  note(figures: Figures): string;
}

function opinionsIn({ secondOpinions: { agree, mixed, disagree } }: Figures): number {
  return agree + mixed + disagree;
}

function share(part: number, whole: number): string {
  return whole > 0 ? `${Math.round((100 * part) / whole)}%` : "–";
}

/** The headline figures, which are also the columns of each breakdown. */
export const MEASURES: Measure[] = [
  {
    label: "Reviews",
    value: ({ reviews }) => reviews.toLocaleString(),
    note: ({ verdicts }) => `${verdicts.approve.toLocaleString()} approved`,
  },
  {
    label: "Merges",
    value: ({ merges }) => (merges.gate + merges.other).toLocaleString(),
    note: ({ merges }) => `${merges.gate.toLocaleString()} by the gate`,
  },
  { label: "Time to claim", value: ({ medianClaimMs }) => duration(medianClaimMs), note: () => "median" },
  { label: "Time to review", value: ({ medianReviewMs }) => duration(medianReviewMs), note: () => "median" },
  { label: "Rounds", value: ({ meanRounds }) => meanRounds?.toFixed(1) ?? "–", note: () => "per pull request" },
  {
    label: "Agreement",
    value: (figures) => share(figures.secondOpinions.agree, opinionsIn(figures)),
    note: (figures) => `of ${plural(opinionsIn(figures), "second opinion")}`,
  },
];
