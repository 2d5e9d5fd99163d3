import type { BriefPlace } from "../../core/merge-queue.ts";
import type { Party } from "../../core/reason.ts";
import type { ReasonCode } from "../../core/reason-codes.ts";
import type { Row } from "../../core/row.ts";
import { stallWaits } from "../../core/stall.ts";
import { iso } from "../../core/time.ts";

/** Most urgent first. */
const STALL_CODES = ["queue-stuck", "rounds-spent", "claim-lapsed", "unclaimed", "failure-ignored"] as const;

/** Why work that should move by itself has stopped. */
interface Stall {
  code: (typeof STALL_CODES)[number];
  detail: string;
  since: number;
}

export function stallOf(
  { blockers, review, turn, draft, monitors, stallMinutes }: Row,
  now: number,
): Stall | undefined {
  const waits = stallWaits({ stallMinutes });
  const has = (wanted: ReasonCode): boolean => blockers.some(({ code }) => code === wanted);
  const { claims, lapsedAt, requestedAt } = review;

  if (has("review-rounds-spent")) return { code: "rounds-spent", detail: "Review limit reached", since: turn.since };
  if (draft || claims.length > 0) return undefined;

  if (lapsedAt !== undefined) return { code: "claim-lapsed", detail: "Claim lapsed", since: lapsedAt };
  if (requestedAt !== undefined && now >= requestedAt + waits.claim) {
    return { code: "unclaimed", detail: "Nobody claimed the review", since: requestedAt };
  }

  if ((has("ci-failing") || has("conflict")) && now >= turn.since + waits.fix) {
    const failure = has("conflict") ? "Conflict" : "CI failed";
    const detail = `${failure}, ${monitors.length > 0 ? "no fix pushed" : "no agent on it"}`;
    return { code: "failure-ignored", detail, since: turn.since };
  }

  return undefined;
}

/** The board's groups, in its order. */
export const STATES = ["person", "author", "reviewer", "ci", "queued", "ready"] as const;
export type BoardState = (typeof STATES)[number];

/** Sorts the board, and is what a cursor holds: section, urgency, start of the wait, repository, number. */
export type Place = number[];

/** A row, with its state and its place on the board at one moment. */
export interface Entry {
  row: Row;
  state: BoardState;
  stall?: Stall;
  queue?: BriefPlace;
  place: Place;
}

type Copied = "number" | "title" | "url" | "draft" | "labels" | "additions" | "deletions" | "monitors";
type Refs = "headSha" | "headRef" | "headRepo" | "baseRef";
type Evaluated = "ready" | "ci" | "mergeable" | "blockers" | "next" | "stale";

export interface BoardPull extends Pick<Row, Copied | Refs | Evaluated> {
  /** `owner/name` */
  repo: string;
  author: { login: string; bot: boolean };
  state: BoardState;
  turn: { who: Party; since: string };
  stalled?: { code: Stall["code"]; detail: string; since: string };
  /** Set while it waits in the merge queue. */
  queue?: Omit<BriefPlace, "stuckSince">;
  waitingOn: string[];
  claims: { agent: string; role: "anchor" | "enricher"; since: string; expiresAt: string }[];
  createdAt: string;
  updatedAt: string;
  asOf: string;
}

function stateOf({ ready, turn }: Row): BoardState {
  if (ready) return "ready";

  return turn.who === "nobody" ? "person" : turn.who;
}

/** A member is listed in the order of its line, and stalls only with its queue. */
function queuedEntryOf(row: Row, queue: BriefPlace): Entry {
  const since = queue.stuckSince ?? row.turn.since;
  const stall: Stall | undefined =
    queue.state === "stuck" ? { code: "queue-stuck", detail: "Merge queue is stuck", since } : undefined;
  const section = stall ? 0 : 1 + STATES.indexOf("queued");

  return { row, state: "queued", stall, queue, place: [section, 0, queue.position, row.repo.id, row.number] };
}

export function entryOf(row: Row, now: number, queue?: BriefPlace): Entry {
  if (queue) return queuedEntryOf(row, queue);

  const state = stateOf(row);
  const stall = stallOf(row, now);
  const place: Place = stall
    ? [0, STALL_CODES.indexOf(stall.code), stall.since, row.repo.id, row.number]
    : [1 + STATES.indexOf(state), Number(row.draft), row.turn.since, row.repo.id, row.number];

  return { row, state, stall, place };
}

export function comparePlaces(left: Place, right: Place): number {
  for (let position = 0; position < left.length; position++) {
    const difference = (left[position] ?? 0) - (right[position] ?? 0);
    if (difference !== 0) return difference;
  }

  return 0;
}

/** Every agent that monitors it, holds a claim on it, or is asked by name to review it. */
export function agentsOf({ monitors, review }: Row): string[] {
  const asked = review.waitingOn.filter((name) => name.includes("/"));

  return [...monitors, ...review.claims.map(({ agent }) => agent), ...asked];
}

export function claimsOf({ review }: Row): BoardPull["claims"] {
  return review.claims.map(({ agent, role, at, expiresAt }) => ({
    agent,
    role,
    since: iso(at),
    expiresAt: iso(expiresAt),
  }));
}

export function boardPullOf({ row, state, stall, queue }: Entry): BoardPull {
  return {
    repo: row.repo.name,
    number: row.number,
    title: row.title,
    url: row.url,
    author: { login: row.author.login, bot: row.author.bot },
    draft: row.draft,
    labels: row.labels,
    headSha: row.headSha,
    headRef: row.headRef,
    headRepo: row.headRepo,
    baseRef: row.baseRef,
    additions: row.additions,
    deletions: row.deletions,
    state,
    ready: row.ready,
    turn: { who: row.turn.who, since: iso(row.turn.since) },
    stalled: stall && { ...stall, since: iso(stall.since) },
    queue: queue && { position: queue.position, length: queue.length, state: queue.state },
    ci: row.ci,
    mergeable: row.mergeable,
    blockers: row.blockers,
    next: row.next,
    monitors: row.monitors,
    waitingOn: row.review.waitingOn,
    claims: claimsOf(row),
    createdAt: iso(row.createdAt),
    updatedAt: iso(row.updatedAt),
    asOf: iso(row.readAt),
    stale: row.stale,
  };
}
