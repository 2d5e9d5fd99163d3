import { styleText } from "node:util";
import type { WorkerdStructuredLog } from "miniflare";
import { z } from "zod";

const LogEntry = z.looseObject({ event: z.string() });

/** One line of the Worker's log. What is not in its format, such as an uncaught error, is a `console` event. */
export type LogEntry = z.infer<typeof LogEntry>;

/** workerd marks its remarks on routine events, such as an alarm that was replaced, as not worth reporting. */
export function isRoutine({ message }: WorkerdStructuredLog): boolean {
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

/** Prints one thing that happened. Others chose some of these words, so control characters stay off the terminal. */
export function printEvent(source: "github" | "pullwire", text: string): void {
  const time = new Date().toTimeString().slice(0, 8);
  const label = styleText(source === "github" ? "magenta" : "cyan", source.padEnd(8));
  console.log(`${styleText("dim", time)}  ${label}  ${text.replace(/[^\P{Cc}\n]/gu, " ")}`);
}
