import type { Context } from "./context.ts";
import type { Timing } from "./policy.ts";
import type { Check, Snapshot } from "./snapshot.ts";
import { sameName } from "./text.ts";
import { MINUTE, SECOND } from "./time.ts";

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
  /** Whether any check really succeeded, rather than being skipped. */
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

export function identityOf({ kind, appId, hiddenAppSuite, workflow, name }: Check): string {
  return JSON.stringify([kind, appId ?? hiddenAppSuite, workflow?.id, workflow?.event, name]);
}

export function isRunning({ state }: Check): boolean {
  return state === "pending" || state === "awaiting-approval";
}

/** Drops what a re-run, or a newer run of the same workflow, has replaced. */
export function currentChecks(checks: Check[]): Check[] {
  const newestSuites = new Map<string, number>();
  for (const { workflow } of checks) {
    if (!workflow) continue;
    const key = `${workflow.id} ${workflow.event}`;
    newestSuites.set(key, Math.max(workflow.suiteId, newestSuites.get(key) ?? 0));
  }

  const newest = new Map<string, Check>();
  for (const check of checks.toSorted((left, right) => left.id - right.id)) {
    const { workflow } = check;
    const replaced = workflow && workflow.suiteId !== newestSuites.get(`${workflow.id} ${workflow.event}`);
    if (!replaced) newest.set(identityOf(check), check);
  }

  // Two jobs of one run can share a name. The one that is dropped then still shows in the state of its run.
  const kept = [...newest.values()];
  return kept.filter((check) => check.kind !== "workflow" || addsToItsJobs(check, kept));
}

/** A workflow run matters while it has jobs still to start, or when it failed and no job says so. */
function addsToItsJobs(run: Check, checks: Check[]): boolean {
  const jobs = checks.filter((check) => check.kind === "run" && check.workflow?.suiteId === run.workflow?.suiteId);
  if (isRunning(run)) return !jobs.some(isRunning);

  return run.state === "failed" && !jobs.some((job) => job.state === "failed" || isRunning(job));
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
    succeeded: counted.some((check) => check.state === "passed"),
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
