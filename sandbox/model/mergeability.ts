import { setTimeout as sleep } from "node:timers/promises";
import { contains, mergeTree } from "../git/history.ts";
import type { Pull } from "../state/records.ts";
import type { World } from "../state/world.ts";
import { atLeast, roleOf } from "./access.ts";
import { type RequiredCheck, type Rules, rulesFor } from "./branch-rules.ts";
import { type Outcome, outcomesOn } from "./checks.ts";
import { isSigned } from "./commits.ts";
import { baseTip, pullCommits } from "./pulls.ts";
import { speaksFor } from "./review-requests.ts";
import { standingVerdicts } from "./reviews.ts";
import { stackOf } from "./stacks.ts";
import { commentsSeenBy } from "./threads.ts";

type Decision = "APPROVED" | "CHANGES_REQUESTED" | "REVIEW_REQUIRED" | null;
type MergeState = "UNKNOWN" | "DIRTY" | "BEHIND" | "BLOCKED" | "UNSTABLE" | "CLEAN";

const testMergeDelayMs = 10;

/** Each layer of a stack is bound by the rules of the branch on which the stack ends up. */
export const baseRules = (world: World, pull: Pull): Rules[] =>
  rulesFor(world, world.repoOf(pull), stackOf(world, pull)?.baseRef ?? pull.baseRef);

/** Unknown after either branch moves. Asking is what starts the test merge. */
export function askMergeable(world: World, pull: Pull): boolean | undefined {
  if (pull.closedAt) return undefined;

  const [base, head] = [baseTip(world, pull), pull.headSha];
  const last = world.testMerges.get(pull.id);
  if (last?.of === base + head) return last.clean;

  const test: { of: string; clean?: boolean } = { of: base + head };
  world.testMerges.set(pull.id, test);
  world.later(async () => {
    const [tree] = await Promise.all([mergeTree(world.git(pull.repoId), base, head), sleep(testMergeDelayMs)]);
    test.clean = tree !== undefined;
  });
  return undefined;
}

export const fulfils = (outcome: Omit<Outcome, "result">, { context, appId }: RequiredCheck): boolean =>
  outcome.name === context && (appId === undefined || appId === outcome.appId);

export function requiredResult(outcomes: Outcome[], check: RequiredCheck): Outcome["result"] | "expected" {
  const results = outcomes.filter((outcome) => fulfils(outcome, check)).map(({ result }) => result);
  return (["failing", "pending", "passing"] as const).find((result) => results.includes(result)) ?? "expected";
}

/** Null where no rule asks for a review. Approvals of an older head count, unless a rule dismisses them. */
export function reviewDecision(world: World, pull: Pull, rules: Rules[]): Decision {
  const asked = rules.flatMap(({ reviews }) => reviews ?? []);
  if (asked.length === 0) return null;

  const verdicts = standingVerdicts(world, pull).filter(
    ({ author }) => world.account(author).type === "Bot" || atLeast(roleOf(world, author, world.repoOf(pull)), "write"),
  );
  if (verdicts.some(({ state }) => state === "CHANGES_REQUESTED")) return "CHANGES_REQUESTED";

  const ownersAgree = (pull.owners ?? []).every((owners) =>
    owners.some((owner) => verdicts.some(({ author }) => speaksFor(world, pull, author, owner))),
  );
  const lastPushed = [pull.headSha, ...(pull.sameDiff ?? [])];
  const lastPushApproved = verdicts.some(({ author, sha }) => author !== pull.lastPusher && lastPushed.includes(sha));
  const isMet = asked.every(
    ({ count, codeOwners, lastPush }) =>
      verdicts.length >= count && (!codeOwners || ownersAgree) && (!lastPush || lastPushApproved),
  );
  if (!isMet) return "REVIEW_REQUIRED";
  return verdicts.length > 0 ? "APPROVED" : null;
}

export const isBehind = (world: World, pull: Pull, rules: Rules[]): boolean =>
  rules.some(({ upToDate, checks }) => upToDate && checks.length > 0) &&
  !contains(world.git(pull.repoId), pull.headSha, baseTip(world, pull));

export function violations(world: World, pull: Pull, rules: Rules[]): string[] {
  const outcomes = outcomesOn(world, pull.repoId, pull.headSha);
  const checks = rules
    .flatMap(({ checks }) => checks)
    .map((check) => ({ ...check, result: requiredResult(outcomes, check) }))
    .filter(({ result }) => result !== "passing")
    .map(
      ({ context, result }) =>
        `Required status check "${context}" is ${result === "pending" ? "in progress" : result}.`,
    );

  const asks = (rule: keyof Rules): boolean => rules.some((each) => each[rule]);
  const decision = reviewDecision(world, pull, rules);
  const others = [
    decision === "REVIEW_REQUIRED" && "More approving reviews are required by reviewers with write access.",
    decision === "CHANGES_REQUESTED" && "Changes were requested by reviewers with write access.",
    asks("resolvedThreads") &&
      commentsSeenBy(world, "", pull).some(({ replyTo, resolvedBy }) => !replyTo && !resolvedBy) &&
      "A conversation must be resolved before this pull request can be merged.",
    asks("signatures") &&
      pullCommits(world, pull).some(({ sha }) => !isSigned(world, sha)) &&
      "Commits must have verified signatures.",
    asks("locked") && "Cannot update this protected ref.",
  ];
  return [...checks, ...others.filter((message) => message !== false)];
}

/** The same for every viewer, whatever they could bypass. */
export function mergeState(world: World, pull: Pull, mergeable: boolean | undefined): MergeState {
  if (mergeable === undefined) return "UNKNOWN";
  if (!mergeable) return "DIRTY";

  const rules = baseRules(world, pull);
  if (isBehind(world, pull, rules) && !rules.some(({ queue }) => queue)) return "BEHIND";
  if (violations(world, pull, rules).length > 0) return "BLOCKED";
  return outcomesOn(world, pull.repoId, pull.headSha).every(({ result }) => result === "passing")
    ? "CLEAN"
    : "UNSTABLE";
}
