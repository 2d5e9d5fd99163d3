import { Refusal } from "../errors.ts";
import { mergeTree } from "../git/history.ts";
import { simpleCommitJson } from "../json/commits.ts";
import type { MergeMethod, Pull, QueueEntry, Repo } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { emit } from "../webhooks/emit.ts";
import { outcomesOn } from "./checks.ts";
import { announce, record, touch } from "./issues.ts";
import { baseRules, requiredResult, violations } from "./mergeability.ts";
import { land, mergeCommit } from "./merging.ts";
import { baseTip, pullById } from "./pulls.ts";
import { moveRef } from "./pushes.ts";
import { rebaseLayersAbove } from "./stacks.ts";

type Reason = "MANUAL" | "MERGE" | "CI_FAILURE" | "MERGE_CONFLICT";

const timelineReasons = {
  MANUAL: "manual",
  MERGE: "merged",
  CI_FAILURE: "failed_checks",
  MERGE_CONFLICT: "merge_conflict",
};
const queueBot = "github-merge-queue[bot]";

export const queueMethod = (world: World, pull: Pull): MergeMethod | undefined =>
  baseRules(world, pull).find(({ queue }) => queue)?.queue;

export const queueOf = (world: World, pull: Pull): QueueEntry[] =>
  world.db.queue.of(pull.repoId).filter(({ pullId }) => pullById(world, pullId).baseRef === pull.baseRef);

export const entryOf = (world: World, pull: Pull): QueueEntry | undefined =>
  world.db.queue.of(pull.repoId).find(({ pullId }) => pullId === pull.id);

function announceGroup(
  world: World,
  pull: Pull,
  group: NonNullable<QueueEntry["group"]>,
  action: string,
  reason?: string,
): void {
  const repo = world.repoOf(pull);
  emit(world, `merge_group.${action}`, { repo, sender: queueBot }, () => ({
    reason,
    merge_group: {
      head_sha: group.sha,
      head_ref: group.ref,
      base_sha: group.baseSha,
      base_ref: `refs/heads/${pull.baseRef}`,
      head_commit: simpleCommitJson(world, repo, group.sha),
    },
  }));
}

function destroyGroup(
  world: World,
  pull: Pull,
  entry: QueueEntry,
  reason: "merged" | "invalidated" | "dequeued",
): void {
  const { group } = entry;
  if (!group) return;

  world.db.queue.update(entry, { group: undefined });
  moveRef(world, queueBot, world.repoOf(pull), group.ref, undefined);
  announceGroup(world, pull, group, "destroyed", reason);
}

export function leaveQueue(world: World, sender: string, pull: Pull, reason: Reason): void {
  const entry = entryOf(world, pull);
  if (!entry) return;

  destroyGroup(world, pull, entry, reason === "MERGE" ? "merged" : "dequeued");
  world.db.queue.remove(entry);
  touch(world, pull);
  record(world, sender, pull, { type: "RemovedFromMergeQueueEvent", reason: timelineReasons[reason] });
  announce(world, sender, pull, "dequeued", { reason });
  advanceQueue(world, world.repoOf(pull));
}

async function buildGroup(world: World, pull: Pull, entry: QueueEntry): Promise<void> {
  const baseSha = baseTip(world, pull);
  const sha = await mergeCommit(world, entry.by, pull, baseSha, { merge_method: queueMethod(world, pull) ?? "merge" });
  if (entryOf(world, pull) !== entry || entry.group) return;
  if (baseTip(world, pull) !== baseSha) return buildGroup(world, pull, entry);
  if (!sha) return leaveQueue(world, queueBot, pull, "MERGE_CONFLICT");

  const group = { ref: `refs/heads/gh-readonly-queue/${pull.baseRef}/pr-${pull.number}-${baseSha}`, sha, baseSha };
  world.db.queue.update(entry, { group });
  moveRef(world, queueBot, world.repoOf(pull), group.ref, sha);
  announceGroup(world, pull, group, "checks_requested");
}

/** The group waits for the required checks, or for any check where none is required. */
function groupResults(world: World, pull: Pull, sha: string): string[] {
  const outcomes = outcomesOn(world, pull.repoId, sha);
  const required = baseRules(world, pull).flatMap(({ checks }) => checks);
  if (required.length > 0) return required.map((check) => requiredResult(outcomes, check));
  return outcomes.length > 0 ? outcomes.map(({ result }) => result) : ["expected"];
}

/** Builds, merges or ejects the first entry of each of the repository's queues. */
export function advanceQueue(world: World, repo: Repo): void {
  for (const entry of world.db.queue.of(repo.id)) {
    const pull = pullById(world, entry.pullId);
    if (queueOf(world, pull)[0] !== entry) continue;
    if (entry.group?.baseSha !== baseTip(world, pull)) destroyGroup(world, pull, entry, "invalidated");

    const sha = entry.group?.sha;
    const results = sha ? groupResults(world, pull, sha) : [];
    if (!sha) world.later(() => buildGroup(world, pull, entry));
    else if (results.includes("failing")) leaveQueue(world, queueBot, pull, "CI_FAILURE");
    else if (results.every((result) => result === "passing")) {
      leaveQueue(world, queueBot, pull, "MERGE");
      land(world, entry.by, pull, sha);
      world.later(() => rebaseLayersAbove(world, queueBot, pull));
    }
  }
}

export async function enqueue(world: World, by: string, pull: Pull, expectedHead = pull.headSha): Promise<QueueEntry> {
  const tree = await mergeTree(world.git(pull.repoId), baseTip(world, pull), pull.headSha);
  const refusal = [
    !queueMethod(world, pull) && "Merge queues are not enabled for this branch",
    pull.closedAt !== undefined && "Pull request is closed",
    pull.draft && "Pull request is in draft",
    expectedHead !== pull.headSha && "Expected head oid does not match the pull request's head",
    entryOf(world, pull) && "Pull request is already in the queue",
    !tree && "Pull request has merge conflicts",
    ...violations(world, pull, baseRules(world, pull)),
  ].find(Boolean);
  if (refusal) throw new Refusal(422, refusal);

  const entry = world.db.queue.add({ repoId: pull.repoId, pullId: pull.id, by, enqueuedAt: world.stamp() });
  touch(world, pull);
  record(world, by, pull, { type: "AddedToMergeQueueEvent" });
  announce(world, by, pull, "enqueued");
  advanceQueue(world, world.repoOf(pull));
  return entry;
}
