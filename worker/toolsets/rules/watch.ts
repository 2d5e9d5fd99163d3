import type { Agent } from "../../core/agent.ts";
import { pullName, type RepoRef } from "../../core/reference.ts";
import { quote, shortSha } from "../../core/text.ts";
import { DAY } from "../../core/time.ts";

const WATCH_LIFE = DAY;
export const MAX_WATCHES = 100;

export type Subject =
  /** `attempt` is the first whose result counts. */
  | { kind: "build"; repo: RepoRef; run: number; attempt: number; suiteId: string }
  | { kind: "pull"; repo: RepoRef; number: number };

/** One agent's wish to be told one thing, once. */
export interface Watch<About extends Subject = Subject> {
  id: string;
  agent: Agent;
  subject: About;
  startedAt: number;
}

export type BuildWatch = Watch<Extract<Subject, { kind: "build" }>>;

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

export interface BuildState {
  workflow: string;
  sha: string;
  attempt: number;
  /** Absent until it is over. */
  conclusion?: string;
}

/** What to tell a watcher of this build, once there is something. */
export function buildNews({ workflow, sha, attempt, conclusion }: BuildState, wanted: number): string | undefined {
  if (!conclusion || attempt < wanted) return undefined;

  const next = conclusion === "failure" || conclusion === "timed_out" ? " Read it with github_build log." : "";
  return `(${quote(workflow)} at ${shortSha(sha)}) ended: ${conclusion}.${next}`;
}
