import type { Context } from "./context.ts";
import type { DiagnosedCheck, Diagnoses } from "./diagnosis.ts";
import { isGateCheck } from "./gate-check.ts";
import type { Timing } from "./policy.ts";
import type { Check, Snapshot } from "./snapshot.ts";
import { sameName } from "./text.ts";
import { MINUTE, SECOND } from "./time.ts";

export type CiState = "none" | "pending" | "passing" | "failing";

export interface Ci {
  state: CiState;
  failed: DiagnosedCheck[];
  /** Failed, but listed in `ignoreChecks`. */
  ignored: Check[];
  /** With those whose failure Pullwire is dealing with. */
  pending: DiagnosedCheck[];
  /** Required checks that have not reported at all. */
  missing: string[];
  /** Whether more results are expected, whatever has failed so far. */
  running: boolean;
  /** Whether a check is running that is ignored, or was replaced. */
  runningIgnored: boolean;
  /** Whether any check really succeeded: it was not skipped, and the author did not post it. */
  succeeded: boolean;
  /** Set while there are no checks. If a read after this time still finds none, there is no CI. */
  absentAt?: number;
}

export function ciDeadline(pull: Snapshot, timing: Timing): number {
  return pull.ciStartedAt + timing.maxCiWaitMinutes * MINUTE;
}

export function isOverdue({ pull, ci, now }: { pull: Snapshot; ci: Ci; now: number }, timing: Timing): boolean {
  // Without any check, the deadline brings a read, which finds either checks or that there is no CI.
  return now >= ciDeadline(pull, timing) && (ci.absentAt === undefined || ci.missing.length > 0);
}

type Rules = Pick<Context, "policy" | "rules">;

function isIgnored(check: Check, { policy, rules }: Rules): boolean {
  const isRequired = rules.requiredChecks.some(({ name }) => name === check.name);

  return policy.ignoreChecks.some((name) => sameName(name, check.name)) && !isRequired;
}

/** The current checks, less those that the policy ignores. */
export function countedChecks(all: Check[], context: Rules): Check[] {
  return currentChecks(all).filter((check) => !isIgnored(check, context));
}

function withDiagnosis(check: Check, diagnoses: Diagnoses | undefined): DiagnosedCheck {
  const diagnosis = diagnoses?.size ? diagnoses.get(identityOf(check)) : undefined;

  return diagnosis ? { ...check, diagnosis, state: diagnosis.action ? "pending" : check.state } : check;
}

export function evaluateCi(pull: Snapshot, context: Rules, diagnoses?: Diagnoses): Ci {
  const { policy, rules } = context;
  const checks = currentChecks(pull.checks);

  const counted = checks.filter((check) => !isIgnored(check, context)).map((check) => withDiagnosis(check, diagnoses));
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
    ignored: checks.filter((check) => check.state === "failed" && isIgnored(check, context)),
    pending,
    missing,
    running,
    runningIgnored: pull.checks.some(
      (check) =>
        check.kind !== "workflow" &&
        isRunning(check) &&
        !pending.some(({ id, name }) => id === check.id && name === check.name),
    ),
    succeeded: counted.some(({ state, postedBy }) => state === "passed" && postedBy !== pull.author.login),
    absentAt: awaitingFirst ? absentAt : undefined,
  };
}

/** GitHub does not say which App set a status, so there the name has to do, and its own merge state decides. */
function satisfies(check: Check, name: string, appId: number | undefined): boolean {
  const fromThatApp = appId === undefined || check.appId === undefined || check.appId === appId;

  return check.kind !== "workflow" && check.name === name && fromThatApp;
}

function stateOf(failed: boolean, unfinished: boolean, present: boolean): CiState {
  if (failed) return "failing";
  if (unfinished) return "pending";

  return present ? "passing" : "none";
}

/** Stands for the event of a workflow that could not start, where GitHub names none. */
export const UNKNOWN_EVENT = "unknown";

/** The events whose runs GitHub counts towards a pull request. */
const PULL_EVENTS = [
  "push",
  "pull_request",
  "pull_request_review",
  "pull_request_target",
  "deployment",
  "deployment_status",
  UNKNOWN_EVENT,
];

/** The events whose runs are safe to repeat. Any other run was started on purpose, such as a release. */
export const CI_EVENTS = ["push", "pull_request", "pull_request_target", "merge_group"];

/** The event of GitHub's own workflows. It lists some of their jobs on a pull request, such as CodeQL's. */
const DYNAMIC_EVENT = "dynamic";

/** The state of one run of a workflow. */
interface Run {
  suiteId: number;
  jobs: Check[];
  running: boolean;
  /** The names of the jobs that were not skipped. */
  started: Set<string>;
}

export function identityOf({ kind, appId, hiddenAppSuite, workflow, name }: Check): string {
  return JSON.stringify([kind, appId ?? hiddenAppSuite, workflow?.suiteId, name]);
}

export function isRunning({ state }: Check): boolean {
  return state === "pending" || state === "awaiting-approval";
}

/** Whether it comes from a run that a dispatch, a schedule or the like started on the same commit. */
export function isOfOtherEvent({ workflow }: Check): boolean {
  return workflow !== undefined && !PULL_EVENTS.includes(workflow.event);
}

export function mayCount(check: Check): boolean {
  if (isGateCheck(check.name)) return false;

  return !isOfOtherEvent(check) || (check.kind === "run" && check.workflow?.event === DYNAMIC_EVENT);
}

/** The pull request's CI: its checks, less what a re-run or a newer run of the same workflow has replaced. */
export function currentChecks(all: Check[]): Check[] {
  const checks = latestAttempts(all.filter(mayCount));
  const workflows = new Map([...Map.groupBy(checks, workflowOf)].map(([key, group]) => [key, runsOf(group)]));
  const runsBeside = (check: Check): Run[] => workflows.get(workflowOf(check)) ?? [];

  const kept = checks.flatMap((check) => (check.workflow ? amongRuns(check, runsBeside(check)) : check));
  const busySuites = new Set(kept.filter((job) => job.kind === "run" && isRunning(job)).map(suiteOf));

  // A run with a running job is not listed beside that job.
  return kept.filter((check) => check.kind !== "workflow" || !busySuites.has(suiteOf(check)));
}

function workflowOf({ workflow }: Check): string | undefined {
  return workflow && `${workflow.id} ${workflow.event}`;
}

function suiteOf({ workflow }: Check): number {
  return workflow?.suiteId ?? 0;
}

function latestAttempts(checks: Check[]): Check[] {
  const latest = new Map<string, Check>();

  for (const check of checks.toSorted((left, right) => left.id - right.id)) {
    const identity = identityOf(check);
    if (check.state !== "skipped" || !latest.has(identity)) latest.set(identity, check);
  }

  return [...latest.values()];
}

function runsOf(checks: Check[]): Run[] {
  return [...Map.groupBy(checks, suiteOf)].map(([suiteId, group]) => {
    const jobs = group.filter(({ kind }) => kind === "run");
    const started = new Set(jobs.filter(({ state }) => state !== "skipped").map(({ name }) => name));

    return { suiteId, jobs, started, running: group.some(isRunning) };
  });
}

/** What is left of a job or a run beside the other runs of its workflow. */
function amongRuns(check: Check, runs: Run[]): Check | [] {
  const own = runs.find(({ suiteId }) => suiteId === suiteOf(check));
  const newer = runs.filter(({ suiteId }) => suiteId > suiteOf(check));

  if (check.kind === "workflow" && !addsToItsJobs(check, own?.jobs ?? [])) return [];
  if (check.state === "skipped") {
    return newer.length > 0 || runs.some(({ started }) => started.has(check.name)) ? [] : check;
  }
  if (newer.some((run) => replaces(run, check))) return [];

  const mayBeRepeated = check.state === "failed" && newer.some(({ running }) => running);
  return mayBeRepeated ? { ...check, state: "pending" } : check;
}

/** A run matters while it has jobs still to start, or when it failed and no job says so, as two can share a name. */
function addsToItsJobs(run: Check, jobs: Check[]): boolean {
  // A review by Copilot leaves a run with no jobs, which has failed or awaits approval.
  if (run.workflow?.event === "pull_request_review" && jobs.length === 0) return run.state === "pending";

  return isRunning(run) || (run.state === "failed" && !jobs.some((job) => job.state === "failed" || isRunning(job)));
}

/** Only work that was done again replaces a result. A label or an edit can start a run that skips any of it. */
function replaces({ jobs, started, running }: Run, older: Check): boolean {
  const ranEverything = !running && jobs.length > 0 && started.size === jobs.length;

  if (older.kind === "workflow") {
    const hasNoResult = older.cancelled || older.state === "awaiting-approval";
    return hasNoResult ? started.size > 0 : ranEverything;
  }
  if (started.has(older.name)) return true;

  return older.cancelled === true && (ranEverything || [...started].some((name) => isExpansionOf(older.name, name)));
}

/** A job that is cancelled before it starts keeps the name that a matrix or a called workflow would have filled in. */
function isExpansionOf(unexpanded: string, name: string): boolean {
  const [stem = "", expression] = unexpanded.split("${{");
  if (expression !== undefined) return stem !== "" && name.startsWith(stem);

  return name.startsWith(`${stem} (`) || name.startsWith(`${stem} / `);
}
