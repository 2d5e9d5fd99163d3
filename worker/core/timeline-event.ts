/** One line of a pull request's timeline, and one point in the team's activity. */
export interface TimelineEvent {
  id: string;
  at: number;
  /** Such as `pushed`, `ready`, `monitor-started`, `review-claimed` or `merged`. */
  kind: string;
  /** A login, or `login/agent`. */
  by?: string;
  /** A short sentence in our own words. */
  detail: string;
  /** Figures and evidence that depend on the kind. */
  data?: Record<string, string | number | boolean | string[]>;
}
