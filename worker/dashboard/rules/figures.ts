import type { TimelineKind } from "../../core/timeline-event.ts";
/** What the charts need of a shared happening. */
export interface ActivityRecord {
  at: number;
  repo: string;
  /** `owner/name#12` */
  pull: string;
  kind: TimelineKind;
  by: string | null;
  verdict: string | null;
  round: number | null;
  /** How long the claim was waited for, or how long the review took. */
  ms: number | null;
}

/** An average of nothing is `null`, never zero. */
export interface Figures {
  reviews: number;
  verdicts: { approve: number; requestChanges: number; comment: number };
  secondOpinions: { agree: number; mixed: number; disagree: number };
  merges: { gate: number; other: number };
  medianClaimMs: number | null;
  medianReviewMs: number | null;
  meanRounds: number | null;
}

function medianMs(records: ActivityRecord[]): number | null {
  const sorted = records.flatMap(({ ms }) => ms ?? []).sort((left, right) => left - right);
  const lower = sorted[Math.floor((sorted.length - 1) / 2)];
  const upper = sorted[Math.floor(sorted.length / 2)];

  return lower === undefined || upper === undefined ? null : Math.round((lower + upper) / 2);
}

/** The last round that each reviewed pull request reached. */
export function roundsOf(records: ActivityRecord[]): number[] {
  const reviews = records.filter(({ kind }) => kind === "review-completed");
  const byPull = Map.groupBy(reviews, ({ pull }) => pull);

  return [...byPull.values()].map((ofOne) => Math.max(...ofOne.map(({ round }) => round ?? 1)));
}

export function figuresOf(records: ActivityRecord[]): Figures {
  const byKind = Map.groupBy(records, ({ kind }) => kind);
  const of = (kind: TimelineKind): ActivityRecord[] => byKind.get(kind) ?? [];
  const saying = (given: ActivityRecord[], wanted: string): number =>
    given.filter(({ verdict }) => verdict === wanted).length;

  const reviews = of("review-completed");
  const opinions = of("review-second-opinion");
  const rounds = roundsOf(reviews);

  return {
    reviews: reviews.length,
    verdicts: {
      approve: saying(reviews, "approve"),
      requestChanges: saying(reviews, "request-changes"),
      comment: saying(reviews, "comment"),
    },
    secondOpinions: {
      agree: saying(opinions, "agree"),
      mixed: saying(opinions, "mixed"),
      disagree: saying(opinions, "disagree"),
    },
    merges: { gate: of("merged-by-gate").length, other: of("merged").length },
    medianClaimMs: medianMs(of("review-claimed")),
    medianReviewMs: medianMs(reviews),
    meanRounds: rounds.length > 0 ? rounds.reduce((sum, reached) => sum + reached) / rounds.length : null,
  };
}
