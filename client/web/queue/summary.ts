import type { QueueView } from "../../../worker/contract.ts";
import { duration, plural } from "../format.ts";
import type { Tone } from "../ui/index.ts";
import { describeFailure } from "./batch.tsx";

interface Summary {
  label: string;
  tone: Tone;
  /** What the queue is doing, and why. A pause or a problem has a notice of its own instead. */
  text?: string;
}

function describeSearch({ suspects, results }: NonNullable<QueueView["search"]>): string {
  const last = results.findLast(({ state }) => state === "failed");
  const failure = last ? describeFailure(last) : "CI failed";

  return suspects.length === 1
    ? `${failure} once #${suspects[0]} was added. It is ejected unless the base itself turns out to fail.`
    : `${failure} on a batch, and one of ${suspects.length} pull requests is the cause. Shorter batches narrow it down: those that pass land, and only the culprit is ejected.`;
}

function describeTest({ base, batches, ciTimeMs }: QueueView): string {
  const tested = batches.at(-1)?.members.length ?? 0;
  if (tested === 0) return `CI is testing ${base} by itself, to see that it passes as it stands.`;

  const how = batches.length > 1 ? `in ${batches.length} batches, each on top of the last` : "in one batch";
  return `CI is testing ${plural(tested, "pull request")} on today's ${base}, ${how}. A batch takes about ${duration(ciTimeMs)}, and lands whole when it passes.`;
}

export function summaryOf(queue: QueueView): Summary {
  const { base, paused, problem, search, members, batches, usesBatches } = queue;
  const [first] = members;

  if (paused) return { label: "Paused", tone: "amber" };
  if (problem) return { label: "Stuck", tone: "red" };
  if (search) return { label: "Finding a culprit", tone: "amber", text: describeSearch(search) };
  if (first?.state === "landing") return { label: "Landing", tone: "green", text: `Merging into ${base}, in order.` };
  if (batches.length > 0) return { label: "Testing", tone: "blue", text: describeTest(queue) };
  if (!first) return { label: "Empty", tone: "neutral", text: "Nothing waits to merge." };

  if (usesBatches) return { label: "Gathering", tone: "blue", text: "The next batch opens in a moment." };

  const text = `A branch must be up to date with ${base}, so they go one at a time. #${first.number} is updated and tested now.`;
  return { label: "Testing", tone: "blue", text };
}
