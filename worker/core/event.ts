/** What an agent's inbox gives it. The text holds facts, and never anything that someone else wrote. */
export interface InboxEvent {
  id: number;
  /** `report` from a monitor; `state`, `gap` and `outage` from the inbox itself; others from reviews, launches and watches. */
  kind: string;
  /** `owner/name#12`, where the event is about a pull request. */
  pr?: string;
  text: string;
  /** The id of the monitor, launch or watch that the event belongs to. */
  ref?: string;
  /** Set on the final event of a monitor or a watch. */
  last?: boolean;
}

/** A result of `pr_wait`, and a message on `/events`. */
export interface InboxPage {
  events: InboxEvent[];
  cursor: number;
  /** Says why no events can be delivered for now. */
  delayed?: string;
}
