// An App posts the gate's check as a check run. A token cannot, and posts a commit status.
import { GATE_CHECK, type GateReport, isGateCheck, type PostedReport } from "../core/gate-check.ts";
import { unless } from "../core/problem.ts";
import type { RepoRef } from "../core/reference.ts";
import type { Check } from "../core/snapshot.ts";
import { runState, statusState } from "./checks.ts";
import { type GitHub, repoParams } from "./client.ts";

const RUN_PROGRESS = {
  passed: { status: "completed", conclusion: "success" },
  pending: { status: "in_progress" },
  failed: { status: "completed", conclusion: "failure" },
  off: { status: "completed", conclusion: "neutral" },
} as const;

/** A status has no neutral state, and cannot be removed. */
const STATUS_STATES = { passed: "success", pending: "pending", failed: "failure", off: "pending" } as const;

export interface GateTarget {
  repo: RepoRef;
  sha: string;
}

/** Whether it stands where ours does. Without an App, anyone's status of that name replaces ours. */
export function isOwnGateCheck({ kind, name, appId }: Check, ownAppId: number | undefined): boolean {
  return isGateCheck(name) && (ownAppId === undefined ? kind === "status" : kind === "run" && appId === ownAppId);
}

export async function postGateCheck(
  github: GitHub,
  { repo, sha }: GateTarget,
  report: GateReport,
  { url, last }: { url?: string; last?: PostedReport },
): Promise<PostedReport> {
  const { state, title, summary } = report;

  if (github.appId === undefined) {
    const status = { context: GATE_CHECK, state: STATUS_STATES[state], description: title, target_url: url };
    await github.request("POST /repos/{owner}/{repo}/statuses/{sha}", { ...repoParams(repo), sha, ...status });
    return { state, title };
  }

  const run = { ...repoParams(repo), ...RUN_PROGRESS[state], details_url: url, output: { title, summary } };
  const update = (id: number): Promise<{ data: { id: number | bigint } }> =>
    github.request("PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}", { ...run, check_run_id: id });

  // A completed run keeps its conclusion when it is set back to pending, so only a new run can withdraw a pass.
  const runId = state === "pending" && last?.state !== "pending" ? undefined : last?.runId;
  const { data } =
    (runId !== undefined && (await unless(["not-found"], update(runId)))) ||
    (await github.request("POST /repos/{owner}/{repo}/check-runs", { ...run, name: GATE_CHECK, head_sha: sha }));

  return { ...report, runId: Number(data.id) };
}

/** What GitHub shows now, for when a write got no answer or someone else may have written. */
export async function findGateCheck(github: GitHub, { repo, sha }: GateTarget): Promise<PostedReport | undefined> {
  const commit = { ...repoParams(repo), ref: sha };

  if (github.appId === undefined) {
    const route = "GET /repos/{owner}/{repo}/commits/{ref}/status";
    const { data } = await github.request(route, { ...commit, per_page: 100 });
    const status = data.statuses.find(({ context }) => isGateCheck(context));

    return status && { state: reportState(statusState(status.state)), title: status.description ?? "" };
  }

  const route = "GET /repos/{owner}/{repo}/commits/{ref}/check-runs";
  const { data } = await github.request(route, { ...commit, check_name: GATE_CHECK, app_id: github.appId });
  const [run] = data.check_runs.toSorted((left, right) => Number(right.id) - Number(left.id));

  return (
    run && {
      state: reportState(runState(run.status, run.conclusion)),
      title: run.output.title ?? "",
      summary: run.output.summary ?? "",
      runId: Number(run.id),
    }
  );
}

function reportState(state: Check["state"]): GateReport["state"] {
  if (state === "skipped") return "off";

  return state === "awaiting-approval" ? "pending" : state;
}

/** The pull request that a branch of GitHub's own merge queue was made for. */
export function pullOfMergeGroup(branch: string): number | undefined {
  const number = /^gh-readonly-queue\/.+\/pr-(\d+)-[0-9a-f]+$/.exec(branch)?.[1];

  return number === undefined ? undefined : Number(number);
}
