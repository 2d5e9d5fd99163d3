import type { WorkerdStructuredLog } from "miniflare";
import { z } from "zod";

const LogEntry = z.looseObject({ event: z.string() });

/** One line of the Worker's log. What is not in its format, such as an uncaught error, is a `console` event. */
export type LogEntry = z.infer<typeof LogEntry>;

/** workerd marks its remarks on routine events, such as an alarm that was replaced, as not worth reporting. */
export function isChatter({ message }: WorkerdStructuredLog): boolean {
  return message.includes("NOSENTRY");
}

export function parseLog({ level, message }: WorkerdStructuredLog): LogEntry {
  try {
    return LogEntry.parse(JSON.parse(message));
  } catch {
    return { event: "console", level, message };
  }
}

/** For example `acme/widgets#3  label  add=ready-for-human-review`. A `detail` is a sentence, and replaces the event. */
export function describeLog({ event, repo, pr, detail, ...details }: LogEntry): string {
  if (event === "console") return String(details.message);

  const subject = `${repo ?? ""}${pr === undefined ? "" : `#${pr}`}`;
  const facts = Object.entries(details).map(([key, value]) => `${key}=${describeValue(value)}`);
  return [subject, detail ?? event, facts.join(" ")].filter(Boolean).join("  ");
}

function describeValue(value: unknown): string {
  return typeof value === "string" && /^[\w./:@-]+$/.test(value) ? value : JSON.stringify(value);
}
