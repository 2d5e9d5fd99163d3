import type { PullRef } from "../../core/reference.ts";
import type { Row } from "../../core/row.ts";
import { type BoardPull, claimsOf } from "./entry.ts";

export interface PullLink {
  repo: string;
  number: number;
  title: string;
}

/** What one agent is doing, or is asked to do, on one pull request. */
export type Assignment = PullLink &
  ({ kind: "monitor" | "request"; agent: string } | ({ kind: "claim" } & BoardPull["claims"][number]));

function linkOf({ repo, number, title }: Row): PullLink {
  return { repo: repo.name, number, title };
}

export function assignmentsOf(row: Row): Assignment[] {
  const pull = linkOf(row);
  const { claims, waitingOn } = row.review;
  const asked = waitingOn.filter((name) => name.includes("/") && !claims.some(({ agent }) => agent === name));

  return [
    ...claimsOf(row).map<Assignment>((claim) => ({ ...pull, ...claim, kind: "claim" })),
    ...asked.map<Assignment>((agent) => ({ ...pull, agent, kind: "request" })),
    ...row.monitors.map<Assignment>((agent) => ({ ...pull, agent, kind: "monitor" })),
  ];
}

/** An outage gives every pull request the same error, so a list of them all would say no more. */
const SHOWN = 50;

interface Failures {
  /** Writes that keep failing, and reads that failed or were put off. */
  failing: (PullLink & { kind: "write" | "read" | "first-read"; detail: string })[];
  failingTotal: number;
}

/** One of the budgets that GitHub counts apart. `core` is REST. */
export interface BudgetHealth {
  resource: "core" | "graphql" | "search";
  /** Known once GitHub has given a figure. */
  left?: { limit: number; remaining: number; resetAt: string };
  /** Set while GitHub has asked us to wait. */
  pausedUntil?: string;
}

export interface InstallationHealth extends Failures {
  owner: string;
  repos: number;
  openPulls: number;
  /** The repositories whose open pull requests have not been listed yet. */
  loading: string[];
  lastWebhook?: { at: string; event: string };
  /** GraphQL points, which all of the owner's repositories share. */
  budget?: BudgetHealth["left"];
  budgets: BudgetHealth[];
  /** Set while the last sweep could not check some of the repositories. */
  failedSweep?: { repos: string[]; since: string; error: string };
  /** The repositories whose open pull requests GitHub failed to list. */
  failedLists: { repo: string; error: string }[];
  /** How many pull requests are missing from the board, because their first read failed or was put off. */
  unread: number;
  brokenPolicies: { repo: string; error: string }[];
  freezes: { target: string; reason: string; by: string; at: string }[];
  claims: Extract<Assignment, { kind: "claim" }>[];
}

export function failuresOf(rows: Row[], unread: (PullRef & { error: string })[]): Failures {
  const writes = rows.flatMap((row) =>
    row.failing
      .filter((detail) => !detail.startsWith("read:"))
      .map((detail) => ({ ...linkOf(row), kind: "write" as const, detail })),
  );
  const reads = rows.flatMap((row) => (row.stale ? { ...linkOf(row), kind: "read" as const, detail: row.stale } : []));
  const firstReads = unread.map(({ repo, number, error }) => ({
    repo: repo.name,
    number,
    title: "",
    kind: "first-read" as const,
    detail: error,
  }));

  const failing = [...writes, ...firstReads, ...reads];
  return { failing: failing.slice(0, SHOWN), failingTotal: failing.length };
}
