import { runPageUrl } from "../json/actions.ts";
import { checkPageUrl } from "../json/checks.ts";
import { nodeId, rowId } from "../json/ids.ts";
import { checksOn, latestChecks, type Outcome, outcomesOn, statusesOn } from "../model/checks.ts";
import { findIssue } from "../model/issues.ts";
import { baseRules, fulfils } from "../model/mergeability.ts";
import { asPull } from "../model/pulls.ts";
import type { App, CheckRun, CheckSuite, Progress, Repo, Status, WorkflowRun } from "../state/records.ts";
import { actorNode, identity } from "./actors.ts";
import {
  connection,
  forbidden,
  type Node,
  type Paging,
  paged,
  permit,
  resolved,
  typedError,
  type View,
} from "./fields.ts";

type WhichPull = { pullRequestNumber?: number | null; pullRequestId?: string | null };

const checkStates = `ACTION_REQUIRED CANCELLED COMPLETED FAILURE IN_PROGRESS NEUTRAL PENDING QUEUED SKIPPED STALE
  STARTUP_FAILURE SUCCESS TIMED_OUT WAITING`.split(/\s+/);
const statusStates = ["EXPECTED", "ERROR", "FAILURE", "PENDING", "SUCCESS"];

const progress = ({ status, conclusion }: Progress): object => ({
  status: status.toUpperCase(),
  conclusion: conclusion?.toUpperCase(),
});

const countsByState = (states: string[], values: string[]): object[] =>
  states.map((state) => ({ state, count: values.filter((value) => value.toUpperCase() === state).length }));

function isRequired({ world }: View, repo: Repo, outcome: Omit<Outcome, "result">, which: WhichPull): boolean {
  const { pullRequestNumber: number, pullRequestId: id } = which;
  if (!number && !id) throw typedError("UNPROCESSABLE", "A pull request ID or pull request number is required.");

  const issue = number ? findIssue(world, repo, number) : world.db.issues.get(rowId("PullRequest", id ?? ""));
  const pull = resolved(asPull(issue), `a PullRequest with the number of ${number}`);
  return baseRules(world, pull).some(({ checks }) => checks.some((check) => fulfils(outcome, check)));
}

function runNode({ world }: View, suite: CheckSuite, run: WorkflowRun): Node {
  const workflow = world.db.workflows.need(run.workflowId);
  return {
    ...identity("WorkflowRun", run.id),
    event: run.event,
    runNumber: run.number,
    runAttempt: run.attempt,
    createdAt: suite.createdAt,
    updatedAt: suite.updatedAt,
    url: runPageUrl(world, run),
    workflow: { ...identity("Workflow", workflow.id), name: workflow.name },
  };
}

/** One App may not see another that is private. */
function appNode({ caller }: View, app: App): Node {
  if (!app.public && caller.app && caller.app.id !== app.id) throw forbidden();

  return { ...identity("App", app.id), slug: app.slug, name: app.name };
}

export function suiteNode(view: View, suite: CheckSuite): Node {
  const { world } = view;
  return {
    ...identity("CheckSuite", suite.id),
    ...progress(suite),
    createdAt: suite.createdAt,
    updatedAt: suite.updatedAt,
    app: () => appNode(view, world.db.apps.need(suite.appId)),
    checkRuns: paged(
      () => latestChecks(world, suite),
      (check) => checkNode(view, check),
    ),
    workflowRun: () => {
      const [run] = world.db.runs.of(suite.id);
      if (run) permit(view, world.repoOf(suite), "actions:read");
      return run && runNode(view, suite, run);
    },
  };
}

function checkNode(view: View, check: CheckRun): Node {
  const { world } = view;
  const suite = world.db.suites.need(check.suiteId);
  const { name, startedAt, completedAt, externalId } = check;
  return {
    ...identity("CheckRun", check.id),
    ...progress(check),
    name,
    startedAt,
    completedAt,
    externalId,
    ...check.output,
    detailsUrl: check.detailsUrl ?? checkPageUrl(world, check),
    url: checkPageUrl(world, check),
    permalink: checkPageUrl(world, check),
    checkSuite: () => suiteNode(view, suite),
    isRequired: (which: WhichPull) => isRequired(view, world.repoOf(check), { name, appId: suite.appId }, which),
  };
}

function statusNode(view: View, status: Status): Node {
  const { world } = view;
  const { context, description, targetUrl, createdAt } = status;
  const appId = world.db.apps.of(status.author.replace("[bot]", ""))[0]?.id;
  return {
    ...identity("StatusContext", status.id),
    context,
    description,
    targetUrl,
    createdAt,
    updatedAt: createdAt,
    state: status.state.toUpperCase(),
    creator: () => actorNode(view, status.author),
    isRequired: (which: WhichPull) => isRequired(view, world.repoOf(status), { name: context, appId }, which),
  };
}

/** Null while the commit has no status. */
export function combinedStatusNode(view: View, repo: Repo, sha: string): Node | null {
  permit(view, repo, "statuses:read");
  const statuses = statusesOn(view.world, repo.id, sha);
  if (statuses.length === 0) return null;

  return {
    __typename: "Status",
    context: ({ name }: { name: string }) => {
      const status = statuses.find(({ context }) => context.toLowerCase() === name.toLowerCase());
      return status && statusNode(view, status);
    },
  };
}

/** Null until something reports. Queued suites and required checks that never started are not in it. */
export function rollupNode(view: View, repo: Repo, sha: string): Node | null {
  permit(view, repo, "checks:read");
  permit(view, repo, "statuses:read");
  const checks = checksOn(view.world, repo.id, sha);
  const statuses = statusesOn(view.world, repo.id, sha);
  const results = outcomesOn(view.world, repo.id, sha).map(({ result }) => result);
  if (results.length === 0) return null;

  return {
    __typename: "StatusCheckRollup",
    id: nodeId("StatusCheckRollup", `${repo.id}:${sha}`),
    state: results.includes("failing") ? "FAILURE" : results.includes("pending") ? "PENDING" : "SUCCESS",
    contexts: (paging: Paging) => ({
      ...connection([...checks, ...statuses], paging, (each) =>
        "context" in each ? statusNode(view, each) : checkNode(view, each),
      ),
      checkRunCount: checks.length,
      statusContextCount: statuses.length,
      checkRunCountsByState: () =>
        countsByState(
          checkStates,
          checks.map(({ status, conclusion }) => conclusion ?? status),
        ),
      statusContextCountsByState: () =>
        countsByState(
          statusStates,
          statuses.map(({ state }) => state),
        ),
    }),
  };
}
