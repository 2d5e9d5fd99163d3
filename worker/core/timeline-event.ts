export type TimelineKind =
  // What GitHub shows
  | ("opened" | "head" | "ci-passed" | "ci-failed" | "conflict" | "commented" | "reviewed" | "closed" | "merged")
  // Monitors
  | ("ready" | "monitor-started" | "monitor-stopped" | "replied" | "mark-accepted" | "mark-held")
  // Reviews
  | ("self-review" | "review-requested" | "review-claimed" | "review-released" | "review-abandoned")
  | ("review-completed" | "review-second-opinion" | "follow-up" | "own-review")
  // Merging
  | ("proposed" | "branch-updated" | "upgrade-approved" | "auto-merge-armed" | "auto-merge-refused")
  | ("merged-by-gate" | "dequeued")
  // Toolsets
  | ("edited" | "resolved");

/** One line of a pull request's timeline, and one point in the team's activity. */
export interface TimelineEvent {
  id: string;
  at: number;
  kind: TimelineKind;
  /** A login, or `login/agent`. */
  by?: string;
  /** A short sentence in our own words. */
  detail: string;
  /** Figures and evidence that depend on the kind. */
  data?: Record<string, string | number | boolean | string[]>;
}
