import { z } from "zod";
import { agentSchema } from "../../core/agent.ts";
import { pullName, pullRefSchema, repoRefSchema } from "../../core/reference.ts";
import { quote, shortSha } from "../../core/text.ts";
import { DAY } from "../../core/time.ts";

const WATCH_LIFE = DAY;
export const MAX_WATCHES = 100;

const buildSubject = z.object({
  kind: z.literal("build"),
  repo: repoRefSchema,
  run: z.number(),
  /** The first attempt whose result counts. */
  attempt: z.number(),
  suiteId: z.string(),
});
const subject = z.union([buildSubject, pullRefSchema.extend({ kind: z.literal("pull") })]);
export type Subject = z.infer<typeof subject>;

/** One agent's request to be told one thing, once. */
export const watchSchema = z.object({ id: z.string(), agent: agentSchema, subject, startedAt: z.number() });
export type Watch = z.infer<typeof watchSchema>;

export const buildWatchSchema = watchSchema.extend({ subject: buildSubject });
export type BuildWatch = z.infer<typeof buildWatchSchema>;

export function expiryOf({ startedAt }: Watch): number {
  return startedAt + WATCH_LIFE;
}

export function subjectName(subject: Subject): string {
  return subject.kind === "pull" ? pullName(subject) : `${subject.repo.name} run ${subject.run}`;
}

export function sameSubject(left: Subject, right: Subject): boolean {
  const key = (subject: Subject): string =>
    subject.kind === "pull" ? `#${subject.number}` : `${subject.run} ${subject.attempt}`;

  return left.repo.id === right.repo.id && key(left) === key(right);
}

interface BuildState {
  workflow: string;
  sha: string;
  attempt: number;
  /** Absent until it is over. */
  conclusion?: string;
}

/** What to tell a watcher of this build, once there is something. */
export function buildEndedMessage(
  { workflow, sha, attempt, conclusion }: BuildState,
  wanted: number,
): string | undefined {
  if (!conclusion || attempt < wanted) return undefined;

  const hasFailed = conclusion === "failure" || conclusion === "timed_out";
  const next = hasFailed ? " Its log is in the build toolset, and for a pull request in pr_brief." : "";
  return `(${quote(workflow)} at ${shortSha(sha)}) ended: ${conclusion}.${next}`;
}
