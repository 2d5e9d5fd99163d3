import type { Context } from "./context.ts";
import { currentChecks, isRunning } from "./current-checks.ts";
import type { Timing } from "./policy.ts";
import type { Check, Snapshot } from "./snapshot.ts";
import { sameName } from "./text.ts";
import { MINUTE, SECOND } from "./time.ts";

export { currentChecks };

export type CiState = "none" | "pending" | "passing" | "failing";

export interface Ci {
  state: CiState;
  failed: Check[];
  /** Failed, but listed in `ignoreChecks`. */
  ignored: Check[];
  pending: Check[];
  /** Required checks that have not reported at all. */
  missing: string[];
  /** Whether more results are expected, whatever has failed so far. */
  running: boolean;
  /** Whether a check is running that is ignored, or was replaced. */
  runningIgnored: boolean;
  /** Whether any check really succeeded: it was not skipped, and the author did not post it. */
  succeeded: boolean;
  /** While there are no checks: from when a read that still finds none shows that there is no CI. */
  absentAt?: number;
}

export function ciDeadline(pull: Snapshot, timing: Timing): number {
  return pull.ciStartedAt + timing.maxCiWaitMinutes * MINUTE;
}

export function isOverdue({ pull, ci, now }: { pull: Snapshot; ci: Ci; now: number }, timing: Timing): boolean {
  // Without any check, the deadline brings a read, which finds either checks or that there is no CI.
  return now >= ciDeadline(pull, timing) && (ci.absentAt === undefined || ci.missing.length > 0);
}

export function judgeCi(pull: Snapshot, { policy, rules }: Pick<Context, "policy" | "rules">): Ci {
  const checks = currentChecks(pull.checks);
  const isRequired = (check: Check): boolean => rules.requiredChecks.some(({ name }) => name === check.name);
  const isIgnored = (check: Check): boolean =>
    policy.ignoreChecks.some((name) => sameName(name, check.name)) && !isRequired(check);

  const counted = checks.filter((check) => !isIgnored(check));
  const failed = counted.filter((check) => check.state === "failed");
  const pending = counted.filter(isRunning);
  const missing = rules.requiredChecks
    .filter(({ name, appId }) => !checks.some((check) => satisfies(check, name, appId)))
    .map(({ name }) => name);

  const wait = pull.previousHeadHadChecks && checks.length === 0 ? policy.maxCiWaitMinutes * MINUTE : 0;
  const absentAt = pull.headSeenAt + Math.max(wait, policy.ciGraceSeconds * SECOND);
  const awaitingFirst = counted.length === 0 && pull.readAt < absentAt;
  const running = pending.length > 0 || missing.length > 0 || awaitingFirst;

  return {
    state: stateOf(failed.length > 0, running || pull.truncated.includes("checks"), counted.length > 0),
    failed,
    ignored: checks.filter((check) => check.state === "failed" && isIgnored(check)),
    pending,
    missing,
    running,
    runningIgnored: pull.checks.some(
      (check) => check.kind !== "workflow" && isRunning(check) && !pending.includes(check),
    ),
    succeeded: counted.some(({ state, postedBy }) => state === "passed" && postedBy !== pull.author.login),
    absentAt: awaitingFirst ? absentAt : undefined,
  };
}

/** GitHub does not say which App set a status, so there the name has to do, and its own merge state has the last word. */
function satisfies(check: Check, name: string, appId: number | undefined): boolean {
  const fromThatApp = appId === undefined || check.appId === undefined || check.appId === appId;

  return check.kind !== "workflow" && check.name === name && fromThatApp;
}

function stateOf(failed: boolean, unfinished: boolean, present: boolean): CiState {
  if (failed) return "failing";
  if (unfinished) return "pending";

  return present ? "passing" : "none";
}
