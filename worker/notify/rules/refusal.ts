import { DAY, SECOND } from "../../core/time.ts";
import type { ChannelKind, Failure } from "./channel.ts";

/** `Retry-After` is a number of seconds, or a date. */
function pausedUntil(retryAfter: string | null, now: number): number | undefined {
  if (!retryAfter) return undefined;

  const until = /^\d+(\.\d+)?$/.test(retryAfter) ? now + Number(retryAfter) * SECOND : Date.parse(retryAfter);
  return Number.isNaN(until) ? undefined : Math.ceil(Math.min(until, now + DAY));
}

/** What an answer other than 2xx means. Its body is someone else's, and is never read. */
export function failureOf(kind: ChannelKind, status: number, retryAfter: string | null, now: number): Failure {
  const answered = `The service answered ${status}`;

  // A chat service answers 404 for a webhook that was deleted. Someone's own server may do so while it is deployed.
  if (status === 410 || (status === 404 && kind !== "webhook")) {
    return { error: `${answered}: the URL is gone. Remove the channel, and add it with a new one.`, isFinal: true };
  }
  if (status < 400) return { error: `${answered}, and Pullwire follows no redirect. Add the final URL instead.` };

  const advice = status >= 500 || status === 429 ? "" : " Check that the URL is still allowed to post.";
  return { error: `${answered}.${advice}`, pausedUntil: pausedUntil(retryAfter, now) };
}
