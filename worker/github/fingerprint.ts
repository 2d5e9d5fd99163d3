import { z } from "zod";
import type { Reading } from "../core/snapshot.ts";
import { STARTUP_FAILURE } from "./checks.ts";
import { maybe, nodes } from "./graphql.ts";

/** Of a commit. */
export const CHECK_COUNTS = `statusCheckRollup { contexts {
  checkRunCountsByState { state count }
  statusContextCountsByState { state count }
} }`;

/**
 * The little that the sweep asks of each pull request. `updatedAt` counts whole seconds and ignores checks and
 * resolutions, hence the rest. The aliases keep it apart from the snapshot's own fields, whose query includes it.
 */
export const FINGERPRINT = `
  state isDraft updatedAt headRefOid baseRefName isInMergeQueue
  commentCount: comments { totalCount }
  reviewCount: reviews(states: [APPROVED, CHANGES_REQUESTED, COMMENTED]) { totalCount }
  requestCount: reviewRequests { totalCount }
  labelNames: labels(first: 30) { nodes { name } }
  resolutions: reviewThreads(last: 100) { nodes { isResolved } }
  lastCommit: commits(last: 1) { nodes { commit {
    checkSuites(last: 30) { nodes { status conclusion updatedAt workflowRun { databaseId } } }
    ${CHECK_COUNTS}
  } } }`;

const RUNNING = ["EXPECTED", "IN_PROGRESS", "PENDING", "QUEUED", "REQUESTED", "WAITING"];
const GOOD = ["SUCCESS", "SKIPPED", "NEUTRAL"];

const total = z.object({ totalCount: z.number() }).transform(({ totalCount }) => totalCount);
const counts = maybe(z.array(z.object({ state: z.string(), count: z.number() })));
const suite = z.object({
  status: z.string(),
  conclusion: maybe(z.string()),
  updatedAt: z.string(),
  workflowRun: z.unknown(),
});

const byState = maybe(
  z.object({ contexts: z.object({ checkRunCountsByState: counts, statusContextCountsByState: counts }) }),
).transform((rollup) => {
  const { checkRunCountsByState = [], statusContextCountsByState = [] } = rollup?.contexts ?? {};
  const all = [...checkRunCountsByState, ...statusContextCountsByState];
  const sum = (counted: (state: string) => boolean): number =>
    all.reduce((found, { state, count }) => found + (counted(state) ? count : 0), 0);

  const [running, good] = [sum((state) => RUNNING.includes(state)), sum((state) => GOOD.includes(state))];
  return { running, good, failed: sum(() => true) - running - good };
});

export const failedChecksSchema = z
  .object({ statusCheckRollup: byState })
  .transform(({ statusCheckRollup }) => statusCheckRollup.failed);

/** While checks run, only a failure is a difference: their progress is no reason for a read. */
const checkCounts = z
  .object({ checkSuites: maybe(nodes(suite)), statusCheckRollup: byState })
  .transform(({ checkSuites = [], statusCheckRollup: checks }) => {
    const all = checks.running + checks.good + checks.failed;
    const runs = checkSuites.filter(({ workflowRun }) => workflowRun);
    const running = checks.running > 0 || runs.some(({ status }) => status !== "COMPLETED");
    const failed = checks.failed + checkSuites.filter(({ conclusion }) => conclusion === STARTUP_FAILURE).length;
    const progress = [all, checks.good, ...runs.map(({ status }) => status)];

    // A re-run that fails again leaves every count as it was.
    const failedAt = checkSuites.flatMap(({ conclusion, updatedAt }) =>
      conclusion && !GOOD.includes(conclusion) ? updatedAt : [],
    );
    return { outcome: [failed, running ? "running" : [all, runs.length], ...failedAt], progress };
  });

export type Fingerprint = Pick<Reading, "fingerprint" | "progress">;

export const fingerprintSchema: z.ZodType<Fingerprint> = z
  .object({
    state: z.string(),
    isDraft: z.boolean(),
    updatedAt: z.string(),
    headRefOid: z.string(),
    baseRefName: z.string(),
    isInMergeQueue: z.boolean(),
    commentCount: total,
    reviewCount: total,
    requestCount: total,
    labelNames: nodes(z.object({ name: z.string() }).transform(({ name }) => name)),
    resolutions: nodes(z.object({ isResolved: z.boolean() })).transform((threads) =>
      threads.map(({ isResolved }) => Number(isResolved)).join(""),
    ),
    lastCommit: nodes(z.object({ commit: checkCounts }).transform(({ commit }) => commit)),
  })
  .transform(({ lastCommit: [checks], ...fields }) => ({
    fingerprint: JSON.stringify([...Object.values(fields), checks?.outcome]),
    progress: String(checks?.progress),
  }));
