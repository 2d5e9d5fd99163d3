import type { Check } from "./snapshot.ts";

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

/** The event of GitHub's own workflows. It lists some of their jobs on a pull request, such as CodeQL's. */
const DYNAMIC_EVENT = "dynamic";

/** What one run of a workflow has come to. */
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
  return !isOfOtherEvent(check) || (check.kind === "run" && check.workflow?.event === DYNAMIC_EVENT);
}

/** The pull request's CI: its checks, less what a re-run or a newer run of the same workflow has replaced. */
export function currentChecks(all: Check[]): Check[] {
  const checks = latestAttempts(all.filter(mayCount));
  const workflows = new Map([...Map.groupBy(checks, workflowOf)].map(([key, group]) => [key, runsOf(group)]));
  const runsBeside = (check: Check): Run[] => workflows.get(workflowOf(check)) ?? [];

  const kept = checks.flatMap((check) => (check.workflow ? amongRuns(check, runsBeside(check)) : check));
  const busySuites = new Set(kept.filter((job) => job.kind === "run" && isRunning(job)).map(suiteOf));

  // A running job speaks for its run.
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
