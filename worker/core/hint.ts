import { currentChecks, evaluateCi, isOfOtherEvent, isRunning, mayCount } from "./checks.ts";
import type { Context } from "./context.ts";
import { type Check, entriesOf, type Snapshot } from "./snapshot.ts";
import { sameName } from "./text.ts";

/**
 * `now` is read at once, `soon` once its burst is over, and `if-attended` at once if the pull request is watched.
 * `on-demand` is read only for a caller, since something cheaper than a read follows it.
 */
export const URGENCIES = ["now", "soon", "if-attended", "on-demand"] as const;
export type Urgency = (typeof URGENCIES)[number];

/** What a delivery announced, in a form that a snapshot either shows or does not. */
export type Sign =
  | { kind: "head"; sha: string }
  /** Without `sha`, the base is where it was, and its rules or GitHub's answer may have changed. */
  | { kind: "base"; sha?: string }
  /** The policy, the branch rules or a freeze. */
  | { kind: "context" }
  | { kind: "state"; state: Snapshot["state"] }
  | { kind: "entry"; id: string }
  | { kind: "edit"; id: string; body: string }
  | { kind: "label"; name: string; present: boolean }
  | { kind: "request"; name: string; present: boolean }
  | CheckSign;

interface CheckSign {
  kind: "check";
  sha: string;
  check: Check;
  /** Set for a job of GitHub Actions, whose payload names its run's suite and not the run's event. */
  suiteId?: number;
}

export interface Hint {
  urgency: Urgency;
  sign?: Sign;
  /** The pull request's `updatedAt` in the payload. A snapshot from after it need not show the sign. */
  at?: number;
  /** Set where the change may be what makes the pull request watched, so that the read is not left to spare budget. */
  keepsWatched?: boolean;
  /** Set where the index has no row for the pull request, which then sends it even if nothing has changed. */
  unindexed?: boolean;
  delivery?: string;
}

type Weight = { read: Urgency } | { read: false; snapshot: Snapshot };

type Rules = Pick<Context, "policy" | "rules">;

/** Decides whether a hint is worth a read. Echoes and duplicates are not; nor is a check among others still running. */
export function weigh(snapshot: Snapshot, { sign, urgency }: Hint, context: Rules): Weight {
  if (!sign) return { read: urgency };
  if (shows(snapshot, sign)) return { read: false, snapshot };
  if (sign.kind !== "check" || sign.sha !== snapshot.headSha) return { read: urgency };

  const check = withWorkflow(snapshot, sign);
  if (!mayCount(check)) return { read: false, snapshot: check.kind === "run" ? snapshot : withCheck(snapshot, check) };

  // Only a read can tell whether GitHub lists such a job on the pull request.
  const isNew = !snapshot.checks.some((known) => sameCheck(known, check));
  const mayBeUnlisted = isOfOtherEvent(check) || (sign.suiteId !== undefined && !check.workflow);
  return isNew && mayBeUnlisted ? { read: urgency } : tick(snapshot, check, context);
}

/** Gives an announced job the workflow of its suite, where the snapshot knows that. */
function withWorkflow({ checks }: Snapshot, { check, suiteId }: CheckSign): Check {
  const sibling = suiteId === undefined ? undefined : checks.find(({ workflow }) => workflow?.suiteId === suiteId);

  return sibling ? { ...check, workflow: sibling.workflow } : check;
}

function withCheck(snapshot: Snapshot, announced: Check): Snapshot {
  const known = snapshot.checks.find((check) => sameCheck(check, announced));
  const others = snapshot.checks.filter((check) => check !== known);

  return { ...snapshot, checks: [...others, known ? { ...known, state: announced.state } : announced] };
}

/** Whether a read came too early for what the hint announced. */
export function lags(snapshot: Snapshot, { sign, at }: Hint): boolean {
  if (!sign || shows(snapshot, sign) || snapshot.state === "merged") return false;
  if (sign.kind !== "check") return at === undefined || snapshot.updatedAt <= at;
  if (isOfOtherEvent(withWorkflow(snapshot, sign))) return false;

  return sign.sha === snapshot.headSha && !snapshot.checks.some((known) => overtakes(known, sign.check));
}

/** Whether what the hint announced could stop a merge. */
export function warns({ sign }: Hint): boolean {
  if (sign?.kind === "check") return sign.check.state !== "passed" && sign.check.state !== "skipped";

  return sign?.kind === "label" || sign?.kind === "request" ? sign.present : sign?.kind === "entry";
}

function overtakes(known: Check, announced: Check): boolean {
  if (known.kind !== announced.kind || known.name !== announced.name) return false;

  // A status has no id but its time, in whole seconds.
  return known.id > announced.id || (known.id === announced.id && (known.kind === "status" || isRunning(announced)));
}

function shows(snapshot: Snapshot, sign: Sign): boolean {
  switch (sign.kind) {
    case "head":
      return snapshot.headSha === sign.sha;
    case "base":
      return sign.sha !== undefined && snapshot.baseSha === sign.sha;
    case "context":
      return false;
    case "state":
      return snapshot.state === sign.state;
    case "entry":
      return entriesOf(snapshot).some(({ id }) => id === sign.id);
    case "edit":
      return entriesOf(snapshot).some(({ id, body }) => id === sign.id && body === sign.body);
    case "label":
      return snapshot.labels.some((name) => sameName(name, sign.name)) === sign.present;
    case "request":
      return snapshot.requests.some(({ name }) => sameName(name, sign.name)) === sign.present;
    case "check":
      return sign.sha === snapshot.headSha && snapshot.checks.some((known) => showsCheck(known, sign.check));
  }
}

function sameCheck(known: Check, announced: Check): boolean {
  if (known.kind !== announced.kind) return false;

  return known.kind === "status" ? known.name === announced.name : known.id === announced.id;
}

function showsCheck(known: Check, announced: Check): boolean {
  return sameCheck(known, announced) && known.state === announced.state;
}

/** A tick never ends CI: the last result, a failure and a re-run all take a read. */
function tick(snapshot: Snapshot, announced: Check, context: Rules): Weight {
  const { checks } = snapshot;
  const current = currentChecks(checks);
  if (announced.state === "failed") return { read: current.some(({ state }) => state === "failed") ? "soon" : "now" };

  const known = checks.find((check) => sameCheck(check, announced));
  const reruns = known ? !isRunning(known) : checks.some(({ name }) => name === announced.name);
  if (reruns || announced.state === "awaiting-approval") return { read: "soon" };

  const ticked = withCheck(snapshot, announced);
  const waits = (pull: Snapshot): boolean => evaluateCi(pull, context).pending.length > 0;
  if (waits(ticked) && (waits(snapshot) || current.length === 0)) return { read: false, snapshot: ticked };

  return { read: known ? "now" : "soon" };
}
