import type { Row } from "../row.ts";
import { type Holding, linkOf, type PullLink } from "./holdings.ts";

/** An outage gives every pull request the same trouble, so a list of them all would say no more. */
const SHOWN = 50;

interface Troubles {
  /** Writes that keep failing, and reads that failed or were put off. */
  failing: (PullLink & { kind: "write" | "read"; detail: string })[];
  failingTotal: number;
}

export interface InstallationHealth extends Troubles {
  owner: string;
  repos: number;
  openPulls: number;
  /** The repositories whose open pull requests have not been listed yet. */
  loading: string[];
  lastWebhook?: { at: string; event: string };
  /** GraphQL points, which all of the owner's repositories share. */
  budget?: { limit: number; remaining: number; resetAt: string };
  /** Set while GitHub has asked us to wait. */
  pausedUntil?: string;
  brokenPolicies: { repo: string; error: string }[];
  freezes: { target: string; reason: string; by: string; at: string }[];
  claims: Extract<Holding, { kind: "claim" }>[];
}

export function troublesOf(rows: Row[]): Troubles {
  const writes = rows.flatMap((row) =>
    row.failing
      .filter((detail) => !detail.startsWith("read:"))
      .map((detail) => ({ ...linkOf(row), kind: "write" as const, detail })),
  );
  const reads = rows.flatMap((row) => (row.stale ? { ...linkOf(row), kind: "read" as const, detail: row.stale } : []));

  return { failing: [...writes, ...reads].slice(0, SHOWN), failingTotal: writes.length + reads.length };
}
