import { z } from "zod";
import { monitorId, type PullRef, repoRefSchema } from "./reference.ts";

const EVENT_KINDS = [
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

/** Why a subscription ends before its time. */
const ENDINGS = ["no-access", "signed-out", "read-only", "narrowed", "archived"] as const;
export type Ending = (typeof ENDINGS)[number];

const TOPICS = [
  "state",
  "base",
  "stack",
  "commits",
  "ci",
  "failed",
  "ignored",
  "conflict",
  "review",
  "feedback",
  "comment",
] as const;
export type Topic = (typeof TOPICS)[number];

const reportSchema = z.object({
  type: z.literal("report"),
  sha: z.string(),
  /** Why it is sent, such as "now ready". */
  opening: z.string().optional(),
  changes: z.array(z.object({ topic: z.enum(TOPICS), text: z.string() })),
  state: z.enum(["open", "closed", "merged"]),
  /** Absent when it is ready. */
  blockers: z.array(z.string()).optional(),
  next: z.string(),
});
export type Report = z.infer<typeof reportSchema>;

/** What happened. Each string is in Pullwire's own words, with others' names quoted. `next` is advice for a model. */
const factsSchema = z.discriminatedUnion("type", [
  reportSchema,
  z.object({ type: z.literal("monitor"), detail: z.string() }),
  z.object({ type: z.literal("review"), sha: z.string().optional(), detail: z.string(), next: z.string() }),
  z.object({ type: z.literal("watch"), run: z.number().optional(), detail: z.string() }),
  z.object({ type: z.literal("launch"), expired: z.boolean() }),
  z.object({ type: z.literal("ended"), why: z.enum(ENDINGS) }),
  z.object({ type: z.literal("outage"), retryAt: z.number().optional() }),
  z.object({ type: z.literal("suspended") }),
  z.object({ type: z.literal("gap"), cause: z.enum(["unknown-cursor", "expired"]) }),
  z.object({ type: z.literal("text"), text: z.string() }),
]);
export type EventFacts = z.infer<typeof factsSchema>;

/** An event as it is sent to an account and stored there. `textForModel` words it when it is read. */
export const newEventSchema = z.object({
  /** An event can arrive twice, and is kept once. */
  id: z.string(),
  /** One agent's name. Without it, every agent of the user gets the event, but for the one named in `except`. */
  agent: z.string().optional(),
  except: z.string().optional(),
  /** Only an agent that may see this repository gets the event. */
  repo: repoRefSchema.optional(),
  number: z.number().optional(),
  kind: z.enum(EVENT_KINDS),
  facts: factsSchema,
  ref: z.string().optional(),
  last: z.boolean().optional(),
});
export type NewEvent = z.infer<typeof newEventSchema>;

/** The migration of an event that was stored as its text. */
export function fromText({ text, ...event }: { text: string }): object {
  return { ...event, facts: { type: "text", text } };
}

/** What an agent's inbox gives it. The text holds facts, and never anything that someone else wrote. */
export interface InboxEvent {
  id: number;
  kind: EventKind;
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

export function withSubscription(event: InboxEvent, pull?: PullRef): InboxEvent {
  const { kind, ref, pr } = event;
  if (ref)
    return { ...event, subscription: subscriptionTo[kind === "watch" || kind === "launch" ? kind : "monitor"](ref) };
  if (!pr) return event;
  if (kind === "verdict") return { ...event, subscription: subscriptionTo.verdicts(pr) };
  if (kind === "review-abandoned")
    return { ...event, subscription: subscriptionTo.verdicts(pr), fallback: pull && monitorFields(pull).subscription };
  if (kind === "review-requested") return { ...event, subscription: subscriptionTo.reviewRequests };

  return { ...event, subscription: subscriptionTo.claim(pr), fallback: subscriptionTo.reviewRequests };
}
