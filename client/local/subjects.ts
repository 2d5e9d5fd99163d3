// Conversations share their agent's inbox. Each event has one subject, and goes to those that took that subject on.
import type { InboxEvent } from "../../worker/contract.ts";
import type { Input } from "./connection.ts";
import { isForReviewer } from "./inbox.ts";
import { isRecord } from "./shape.ts";

/** The subject of requests for a review. */
export const DUTY = "duty";

const REQUESTS = ["review-requested", "review-rereview"];

export type SubjectChange = { follow: string; cursor?: number; pr?: string } | { drop: (subject: string) => boolean };

export function subjectOf(event: InboxEvent): string {
  // A monitor goes by its id, which outlasts a rename of the repository.
  if (event.kind === "report") return `monitor:${event.ref}`;
  if (event.ref) return `ref:${event.ref}`;
  if (event.kind === "verdict") return verdictSubject(event.pr);
  if (REQUESTS.includes(event.kind)) return DUTY;
  return isForReviewer(event) ? claimSubject(event.pr) : event.kind;
}

/** What a successful call takes on or gives up. `input` is as the server got it. */
export function subjectChange(tool: string, input: Input, text: string): SubjectChange | undefined {
  const result: unknown = JSON.parse(text);
  if (!isRecord(result)) return undefined;

  const cursor = typeof result.cursor === "number" ? result.cursor : undefined;
  const ref = result.launchId ?? result.watchId;
  if (ref && tool !== "pr_wait") return { follow: `ref:${ref}`, cursor };
  if (tool === "review_claim") return { follow: claimSubject(result.pr), cursor };
  if (tool === "review_create" || tool === "pr_request_review") return { follow: verdictSubject(result.pr), cursor };

  // A merge that is put in a queue starts a monitor too.
  if (result.monitorId && (input.action === "start" || result.status === "enqueued")) {
    return { follow: `monitor:${result.monitorId}`, cursor, pr: String(result.pr ?? input.pr) };
  }
  if (tool !== "pr_monitor" || input.action !== "stop") return undefined;

  const stopped = Array.isArray(result.monitors) ? result.monitors.filter(isRecord) : [result];
  return { drop: (subject) => stopped.some(({ monitorId }) => subject === `monitor:${monitorId}`) };
}

export function claimSubject(pr: unknown): string {
  return `claim:${String(pr).toLowerCase()}`;
}

/** An author with no monitor is told of a verdict by an event of its own. */
function verdictSubject(pr: unknown): string {
  return `verdict:${String(pr).toLowerCase()}`;
}
