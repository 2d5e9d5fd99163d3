import { z } from "zod";
import { agentSchema } from "./agent.ts";
import { type Authorship, writerOf } from "./authorship.ts";
import { type Ci, isOverdue } from "./checks.ts";
import type { Context } from "./context.ts";
import { awaitsBase, type DiagnosedCheck } from "./diagnosis.ts";
import { endedBase } from "./ended-base.ts";
import { type Discussion, entryKey } from "./feedback.ts";
import type { QueueExit } from "./merge-queue.ts";
import type { Policy } from "./policy.ts";
import { type Blocker, sharedReasons } from "./reason.ts";
import type { ReasonCode } from "./reason-codes.ts";
import { type Check, type Entry, lineSuffix, type Snapshot, type Thread } from "./snapshot.ts";
import { isRestacking, type Layer, rebaseAdvice, stackBlocker } from "./stack.ts";
import { list, quote } from "./text.ts";

/** What agents and people have said about readiness. Both kinds end when the head moves. */
export const readyOverrideSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("accepted"), headSha: z.string(), keys: z.array(z.string()) }),
  /** `by` is absent where a person removed the label. */
  z.object({ kind: z.literal("held"), headSha: z.string(), by: agentSchema.optional() }),
]);
export type ReadyOverride = z.infer<typeof readyOverrideSchema>;

export interface ReadinessFacts {
  pull: Snapshot;
  context: Context;
  ci: Ci;
  authorship: Authorship;
  discussions: Discussion[];
  reviewBlockers: Blocker[];
  override?: ReadyOverride;
  lastExit?: QueueExit;
  layer?: Layer;
  policy: Policy;
  now: number;
}

type Condition = (facts: ReadinessFacts) => Blocker | Blocker[] | undefined;

export function failureKey(pull: Snapshot, { kind, id, name }: Check): string {
  return `failed:${pull.headSha}:${kind}:${id}:${name}`;
}

export function conflictKey(pull: Snapshot): string {
  return `conflict:${pull.headSha}`;
}

export function describePlace(authorship: Authorship, entry: Entry, thread: Thread | undefined): string {
  const place = thread ? `on ${quote(thread.path)}${lineSuffix(thread)}` : "in the conversation";

  return `${writerOf(authorship, entry)} ${place}`;
}

const open: Condition = ({ pull, context }) => {
  if (pull.state === "open") return undefined;

  const ended = { ...sharedReasons.ended(pull.state), keys: [] };
  const below = endedBase(pull, context);
  const target = quote(below?.baseRef ?? context.defaultBranch);
  const again = `Put its commits on a new branch, and open a pull request into ${target}.`;

  if (pull.state === "closed") {
    return pull.baseSha === undefined
      ? { ...ended, who: "author", next: `Its base branch is gone, and its work did not land. ${again}` }
      : { ...ended, who: "nobody", next: "Its work did not land. If that is not intended, tell a person." };
  }
  if (!below) return { ...ended, who: "nobody", next: "Nothing is left to do." };

  const detail = `it is merged, but ${sharedReasons.baseEnded(pull, below).detail}`;
  return { ...ended, detail, who: "author", next: `Its work has not reached ${target}. ${again}` };
};

const liveBase: Condition = (facts) => {
  const { pull, context, layer } = facts;
  const below = endedBase(pull, context);
  if (!below || isRestacking(facts)) return undefined;

  const retarget = `Change its base to ${quote(below.baseRef)} (by gh pr edit, or the toolset pull), and rebase it without the commits of #${below.number}.`;
  const rebase = rebaseAdvice(pull, layer?.fork?.sha ?? below.headSha, below.baseRef);
  const exception = `If ${quote(pull.baseRef)} is still in use, ask a person to list it in the policy's longLivedBranches.`;
  return {
    ...sharedReasons.baseEnded(pull, below),
    who: "author",
    next: `${retarget} ${rebase} ${exception}`,
    keys: [],
  };
};

const noConflict: Condition = (facts) => {
  const { pull } = facts;
  if (pull.lastMergeable !== "conflicting" || isRestacking(facts)) return undefined;

  return {
    ...sharedReasons.conflict(pull),
    who: "author",
    next: "Merge the base branch in or rebase, resolve the conflicts, and push.",
    keys: [conflictKey(pull)],
  };
};

function failedChecks({ pull, ci }: ReadinessFacts): Omit<Blocker, "who" | "next"> {
  return { ...sharedReasons.ciFailing(pull, ci), keys: ci.failed.map((check) => failureKey(pull, check)) };
}

function nextAfter(failed: DiagnosedCheck[]): string {
  const unexplained = failed.filter(({ diagnosis }) => (diagnosis?.fault ?? "change") === "change");
  const suspects = unexplained.filter(({ diagnosis }) => diagnosis?.base !== "mended");

  if (suspects.some(({ diagnosis }) => diagnosis?.base !== "failing")) return "Fix the cause of the failure, and push.";
  if (suspects.length > 0) return "The base fails too, so check whether this change is the cause before you edit it.";

  return failed.some(({ diagnosis }) => diagnosis?.base === "mended")
    ? "The base is mended. Merge it in and push, so that CI runs with the fix."
    : "This change is not the cause. Start the failed jobs again with pr_monitor rerun, or ask a person to.";
}

const noFailure: Condition = (facts) => {
  const { failed } = facts.ci;

  return failed.every(awaitsBase) ? undefined : { ...failedChecks(facts), who: "author", next: nextAfter(failed) };
};

const baseWorks: Condition = (facts) => {
  const { failed } = facts.ci;
  if (failed.length === 0 || !failed.every(awaitsBase)) return undefined;

  const wait = "Unless this change is meant to mend it, wait: a report will say when there is more to do.";
  return failed.some(({ diagnosis }) => diagnosis?.base === "overdue")
    ? { ...failedChecks(facts), who: "person", role: "maintainer", next: `Ask a person to mend the base. ${wait}` }
    : { ...failedChecks(facts), who: "ci", next: `The base is at fault. ${wait}` };
};

const noFailedBatch: Condition = ({ pull, lastExit }) => {
  const failure = lastExit?.headSha === pull.headSha && lastExit.reasons.find(({ code }) => code === "queue-failed");
  if (!failure) return undefined;

  const next =
    "Merge the base branch in, fix the cause, and push. If the check is flaky, ask for the merge again, as with pr_monitor start autoMerge.";
  return { ...failure, who: "author", next, keys: [`queue-failed:${lastExit.at}`] };
};

const feedbackAnswered: Condition = ({ discussions, authorship }) => {
  const open = discussions.flatMap(({ thread, unanswered }) => unanswered.map((entry) => ({ entry, thread })));
  if (open.length === 0) return undefined;

  const places = new Set(open.map(({ entry, thread }) => describePlace(authorship, entry, thread)));
  return {
    code: "feedback",
    detail: `unanswered feedback from ${list([...places])}`,
    who: "author",
    next: "Act on the feedback, push, and answer it in one pr_monitor reply.",
    keys: open.map(({ entry }) => entryKey(entry)),
  };
};

const ciFinished: Condition = ({ pull, ci, policy, now }) => {
  if (ci.state !== "pending") return undefined;

  const keys = [`pending:${pull.headSha}:${pull.ciStartedAt}`];
  if (ci.pending.some(({ state }) => state === "awaiting-approval")) {
    const detail = "CI cannot start: a maintainer must approve the workflows";
    const next = "Ask a maintainer to approve the workflow runs.";
    return { code: "ci-pending", detail, who: "person", role: "maintainer", next, keys };
  }

  const next = isOverdue({ pull, ci, now }, policy)
    ? "CI is overdue. Wait only if it is really running; otherwise start it again, or tell a person."
    : "Wait for CI.";
  return { ...sharedReasons.ciPending(ci), who: "ci", next, keys };
};

const notDraft: Condition = ({ pull }) => {
  if (!pull.draft) return undefined;

  const next = "Take it out of draft when the work is done.";
  return { ...sharedReasons.draft, who: "author", next, keys: [] };
};

const notHeld: Condition = ({ pull, override }) => {
  if (override?.kind !== "held" || override.headSha !== pull.headSha) return undefined;

  return {
    code: "held",
    detail: override.by ? "held with unmark_ready" : "a person removed the ready label",
    who: "author",
    next: "Push the remaining work, or call pr_monitor mark_ready if there is none.",
    keys: [],
    by: override.by,
  };
};

const wholeSnapshot: Condition = ({ pull }) => {
  // Readiness does not depend on the commits.
  const lists = pull.truncated.filter((name) => name !== "commits");
  if (lists.length === 0) return undefined;

  const detail = `it has more ${list(lists)} than can be read`;
  return { code: "truncated", detail, who: "person", next: "Ask a person to check it.", keys: [`truncated:${lists}`] };
};

const mergeabilityKnown: Condition = ({ pull }) => {
  if (pull.mergeable !== "unknown" || pull.lastMergeable === "conflicting") return undefined;

  return { ...sharedReasons.mergeabilityUnknown, who: "ci", next: "Wait for GitHub.", keys: [] };
};

const compared: Condition = ({ pull }) => {
  if (!pull.comparing) return undefined;

  return { ...sharedReasons.comparing, who: "ci", next: "Wait. If it is the same, its reviews stand.", keys: [] };
};

/** In the order in which they should be dealt with: the first blocker says whose turn it is. */
const conditions: Condition[] = [
  ({ reviewBlockers }) => reviewBlockers.filter(({ code }) => code === "review-rounds-spent"),
  liveBase,
  stackBlocker,
  noConflict,
  noFailure,
  noFailedBatch,
  feedbackAnswered,
  ({ reviewBlockers }) => reviewBlockers.filter(({ who }) => who === "author"),
  notDraft,
  notHeld,
  wholeSnapshot,
  baseWorks,
  ciFinished,
  compared,
  ({ reviewBlockers }) => reviewBlockers.filter(({ code, who }) => code !== "review-rounds-spent" && who !== "author"),
  mergeabilityKnown,
];

/** Every blocker, whatever `mark_ready` has accepted. */
export function blockersOf(facts: ReadinessFacts): Blocker[] {
  const ended = open(facts);

  return ended ? [ended].flat() : conditions.flatMap((condition) => condition(facts) ?? []);
}

const BRIEFED: ReasonCode[] = ["conflict", "ci-failing", "queue-failed", "feedback", "review-blocker"];

/** Whether it is the author's to clear, with what `pr_brief` gives. */
export function hasBrief({ code, who }: Blocker): boolean {
  return who === "author" && BRIEFED.includes(code);
}

export function isCovered({ keys }: Blocker, known: readonly string[]): boolean {
  return keys.length > 0 && keys.every((key) => known.includes(key));
}

/** Mergeability that is being worked out does not end an acceptance. */
export function isAccepted(
  blockers: Blocker[],
  { pull, override }: Pick<ReadinessFacts, "pull" | "override">,
): boolean {
  if (override?.kind !== "accepted" || override.headSha !== pull.headSha) return false;

  return blockers.every((blocker) => blocker.code === "mergeability-unknown" || isCovered(blocker, override.keys));
}
