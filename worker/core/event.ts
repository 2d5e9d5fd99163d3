import { monitorId, type PullRef } from "./reference.ts";

export const EVENT_KINDS = [
  "report",
  "watch",
  "launch",
  "verdict",
  "review-requested",
  "review-rereview",
  "review-abandoned",
  "review-closed",
  "review-lapsed",
  "review-head-moved",
  "review-primary",
  "review-promoted",
  "review-released",
  "state",
  "gap",
  "outage",
] as const;
export type EventKind = (typeof EVENT_KINDS)[number];

/** What an agent's inbox gives it. The text holds facts, and never anything that someone else wrote. */
export interface InboxEvent {
  id: number;
  kind: string;
  /** `owner/name#12`, where the event is about a pull request. */
  pr?: string;
  text: string;
  /** The id of the monitor, launch or watch that the event belongs to. */
  ref?: string;
  /** As a tool's result named it. An event without one is for whoever waits. */
  subscription?: string;
  /** The subscription that gets the event where nobody has taken up its own. */
  fallback?: string;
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

/** The fields by which a tool's result says that the call made a subscription, or ended some. */
export interface SubscriptionChange {
  subscription?: string;
  /** The subscription's events come after this. */
  cursor?: number;
  unsubscribed?: string[];
}

/** The names of subscriptions. Clients store them, so their form must not change. */
export const subscriptionTo = {
  reviewRequests: "duty",
  monitor: (monitorId: string): string => `monitor:${monitorId}`,
  watch: (watchId: string): string => `ref:${watchId}`,
  launch: (launchId: string): string => `ref:${launchId}`,
  claim: (pr: string): string => `claim:${pr.toLowerCase()}`,
  verdicts: (pr: string): string => `verdict:${pr.toLowerCase()}`,
};

/** For the result of a call that starts a monitor. */
export function monitorFields(pull: PullRef): { monitorId: string; subscription: string } {
  return { monitorId: monitorId(pull), subscription: subscriptionTo.monitor(monitorId(pull)) };
}

export function withSubscription(event: InboxEvent): InboxEvent {
  const { kind, ref, pr } = event;
  if (ref)
    return { ...event, subscription: subscriptionTo[kind === "watch" || kind === "launch" ? kind : "monitor"](ref) };
  if (!pr) return event;
  if (kind === "verdict") return { ...event, subscription: subscriptionTo.verdicts(pr) };
  if (kind === "review-requested") return { ...event, subscription: subscriptionTo.reviewRequests };

  return { ...event, subscription: subscriptionTo.claim(pr), fallback: subscriptionTo.reviewRequests };
}
