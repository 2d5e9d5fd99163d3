import { branchOf } from "../git/refs.ts";
import { checkJson, statusJson, suiteJson } from "../json/checks.ts";
import { commitJson } from "../json/commits.ts";
import { apiUrl } from "../json/repos.ts";
import type { App, CheckRun, CheckSuite, Progress, Repo, Status } from "../state/records.ts";
import { commitKey, fullName, type World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { advanceQueue } from "./merge-queue.ts";
import { botOf } from "./tokens.ts";

export type Outcome = { name: string; appId?: number; result: "pending" | "passing" | "failing" };

const worstFirst = ["action_required", "cancelled", "timed_out", "failure", "stale", "success", "neutral", "skipped"];
export const passes = (conclusion: string | null): boolean =>
  ["success", "neutral", "skipped"].includes(conclusion ?? "");

export const suitesOn = (world: World, repoId: number, sha: string): CheckSuite[] =>
  world.db.suites.of(commitKey({ repoId, sha }));

/** A re-run is a new check run, which hides the earlier ones of its name in the same suite only. */
export function latestChecks(world: World, suite: CheckSuite): CheckRun[] {
  const byName = new Map(world.db.checks.of(suite.id).map((check) => [check.name, check]));
  return [...byName.values()].filter((check) => !check.withdrawn);
}

const rolledUpEvents = /^(push|pull_request(_review|_target)?|deployment(_status)?|merge_group)$/;

/** The checks that the rollup lists and branch rules see. Jobs of a dispatched or scheduled run are not among them. */
export const checksOn = (world: World, repoId: number, sha: string): CheckRun[] =>
  suitesOn(world, repoId, sha)
    .filter(({ id }) => world.db.runs.of(id).every(({ event }) => rolledUpEvents.test(event)))
    .flatMap((suite) => latestChecks(world, suite));

export function statusesOn(world: World, repoId: number, sha: string): Status[] {
  const statuses = world.db.statuses.of(commitKey({ repoId, sha }));
  return [...new Map(statuses.map((status) => [status.context.toLowerCase(), status])).values()];
}

export function outcomesOn(world: World, repoId: number, sha: string): Outcome[] {
  const checks = checksOn(world, repoId, sha).map(
    ({ name, suiteId, conclusion }): Outcome => ({
      name,
      appId: world.db.suites.need(suiteId).appId,
      result: !conclusion ? "pending" : passes(conclusion) ? "passing" : "failing",
    }),
  );
  const statuses = statusesOn(world, repoId, sha).map(
    ({ context, state, author }): Outcome => ({
      name: context,
      appId: world.db.apps.all().find((app) => botOf(app) === author)?.id,
      result: state === "pending" ? "pending" : state === "success" ? "passing" : "failing",
    }),
  );
  return [...checks, ...statuses];
}

function branchesAt(world: World, repo: Repo, sha: string): string[] {
  const refs = world.git(repo.id).refs.pointingAt(sha);
  return refs.flatMap((ref) => branchOf(ref) ?? []);
}

export function createSuite(world: World, app: App, repo: Repo, sha: string, branch?: string): CheckSuite {
  const place = { repoId: repo.id, sha, branch: branch ?? branchesAt(world, repo, sha)[0] ?? null };
  return world.db.suites.add({ ...world.dated(), ...place, appId: app.id, status: "queued", conclusion: null });
}

export function appSuite(world: World, app: App, repo: Repo, sha: string): CheckSuite {
  return suitesOn(world, repo.id, sha).find(({ appId }) => appId === app.id) ?? createSuite(world, app, repo, sha);
}

function tell(world: World, suite: CheckSuite, title: string, details: () => object): void {
  emit(world, title, { repo: world.repoOf(suite), sender: botOf(world.db.apps.need(suite.appId)) }, details);
}

export function setSuiteProgress(world: World, suite: CheckSuite, progress: Progress): void {
  if (suite.status === progress.status && suite.conclusion === progress.conclusion) return;

  world.db.suites.update(suite, { ...progress, updatedAt: world.stamp() });
  if (suite.status === "completed")
    tell(world, suite, "check_suite.completed", () => ({ check_suite: suiteJson(world, suite) }));
}

export function progressOf(checks: CheckRun[]): Progress {
  if (checks.every(({ status }) => status === "queued")) return { status: "queued", conclusion: null };
  if (checks.some(({ conclusion }) => !conclusion)) return { status: "in_progress", conclusion: null };
  return {
    status: "completed",
    conclusion: worstFirst.find((worst) => checks.some(({ conclusion }) => conclusion === worst)) ?? null,
  };
}

/** Creates a check run, or updates `existing`. Only creation and completion send a webhook. */
export function saveCheck(
  world: World,
  suite: CheckSuite,
  existing: CheckRun | undefined,
  changes: Partial<CheckRun>,
): CheckRun {
  const check =
    existing ??
    world.db.checks.add({
      repoId: suite.repoId,
      sha: suite.sha,
      suiteId: suite.id,
      name: "",
      status: "queued",
      conclusion: null,
      detailsUrl: null,
      externalId: "",
      startedAt: world.stamp(),
      completedAt: null,
      output: { title: null, summary: null, text: null },
      annotations: [],
    });
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined));
  const ending = changes.conclusion
    ? { status: "completed", completedAt: changes.completedAt ?? world.stamp() }
    : changes.status && changes.status !== "completed" && { conclusion: null, completedAt: null };
  world.db.checks.update(check, { ...given, ...ending });

  const details = (): object => ({ check_run: checkJson(world, check) });
  if (!existing) tell(world, suite, "check_run.created", details);
  if (changes.conclusion) tell(world, suite, "check_run.completed", details);

  // A workflow's suite ends with its run, which may have more jobs to start.
  if (!check.job) setSuiteProgress(world, suite, progressOf(latestChecks(world, suite)));
  advanceQueue(world, world.repoOf(suite));
  return check;
}

export function addStatus(world: World, repo: Repo, fields: Omit<Status, "id" | "repoId" | "createdAt">): Status {
  const status = world.db.statuses.add({ ...fields, repoId: repo.id, createdAt: world.stamp() });
  const { sha } = status;
  const commit = { sha, url: `${apiUrl(world, repo)}/commits/${sha}` };

  emit(world, "status", { repo, sender: status.author }, () => ({
    ...statusJson(world, status),
    sha,
    name: fullName(repo),
    commit: commitJson(world, repo, sha),
    branches: branchesAt(world, repo, sha).map((name) => ({ name, commit, protected: false })),
  }));
  advanceQueue(world, repo);
  return status;
}
