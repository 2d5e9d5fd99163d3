import { currentChecks, isRunning } from "../../../core/checks.ts";
import type { Context } from "../../../core/context.ts";
import type { Check } from "../../../core/snapshot.ts";
import { earliest } from "../../../core/time.ts";
import { isIgnoredOnBatches, judgeBatch } from "./batch-checks.ts";
import type { Base, Batch, Queue } from "./records.ts";
import { isFormerTip, LAG_WAIT, withBase, withBatch, withResult } from "./transitions.ts";

/** What one read of GitHub says about a queue. */
export interface QueueReading {
  base: { sha: string; tree: string; checks: Check[] };
  /** Those of the batches and of the last merge, as far as GitHub shows them yet. */
  commits: QueueReading["base"][];
}

type Settings = Pick<Context, "policy" | "rules">;

function baseOf({ sha, tree, checks }: QueueReading["base"], settings: Settings, now: number): Base {
  const counted = currentChecks(checks).filter(({ name }) => !isIgnoredOnBatches(name, settings));
  const named = (matches: (check: Check) => boolean): string[] => counted.filter(matches).map(({ name }) => name);

  return {
    sha,
    tree,
    passed: named(({ state }) => state === "passed"),
    failed: named(({ state }) => state === "failed"),
    running: named(isRunning),
    seenAt: now,
  };
}

function withChecks(queue: Queue, batch: Batch, checks: Check[], settings: Settings, now: number): Queue {
  const verdict = judgeBatch({ ...settings, queue, batch, checks, now });

  if (verdict.kind === "running") {
    const idleSince = verdict.idle ? (batch.idleSince ?? now) : undefined;
    return {
      ...withBatch(queue, { ...batch, idleSince, problem: verdict.problem }),
      readAt: earliest([queue.readAt, verdict.until]),
    };
  }

  const { tree, purpose, members, pull, startedAt } = batch;
  const { failed, absent } = verdict;
  const runsOnBatches = {
    ...Object.fromEntries(absent.map((name) => [name, false])),
    ...queue.runsOnBatches,
    ...Object.fromEntries(checks.filter(({ state }) => state === "passed").map(({ name }) => [name, true])),
  };
  return withResult(
    { ...queue, runsOnBatches },
    { tree, purpose, members, pull, startedAt, endedAt: now, failed, absent },
  );
}

/** Takes in the base and each batch's checks. */
export function withReading(before: Queue, reading: QueueReading, settings: Settings, now: number): Queue {
  if (isFormerTip(before, reading.base.sha, now)) return { ...before, readAt: now + LAG_WAIT };

  const usesBatches = settings.policy.mergeQueue && !settings.rules.upToDate;
  const queue = withBase({ ...before, usesBatches }, baseOf(reading.base, settings, now));

  return queue.batches.reduce((judged, batch) => {
    const checks = batch.pull && reading.commits.find(({ sha }) => sha === batch.sha)?.checks;
    return checks ? withChecks(judged, batch, checks, settings, now) : judged;
  }, queue);
}
