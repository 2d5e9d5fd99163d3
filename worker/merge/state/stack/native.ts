import type { MergeMethod } from "../../../core/policy.ts";
import { Problem, unless } from "../../../core/problem.ts";
import type { Snapshot } from "../../../core/snapshot.ts";
import { SECOND } from "../../../core/time.ts";
import { poll } from "../../../durable/time-limit.ts";
import type { GitHub } from "../../../github/client.ts";
import { type MergeAnswer, readAsyncMerge, startAsyncMerge } from "../../../github/merges.ts";

const POLL_DELAYS = { first: 100, growth: 2, total: 20 * SECOND };

/** Merges the bottom layer of one of GitHub's stacks. Throws where the outcome is not known, as after a lost answer. */
export async function mergeNativeLayer(
  { sender, reader }: { sender: GitHub; reader: GitHub },
  pull: Snapshot,
  method: MergeMethod | undefined,
): Promise<MergeAnswer> {
  const started = await startAsyncMerge(sender, pull, method);
  if (started.status !== "pending") return started;

  const outcome = await poll(POLL_DELAYS, async () => {
    const found = await unless(["outage"], readAsyncMerge(reader, pull, started.uuid));
    return found?.status === "pending" ? undefined : found;
  });
  if (!outcome) throw new Problem("outage", "GitHub is still merging it.");

  return outcome;
}
