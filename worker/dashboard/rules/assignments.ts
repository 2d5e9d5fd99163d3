import type { Row } from "../../core/row.ts";
import { iso } from "../../core/time.ts";

export interface PullLink {
  repo: string;
  number: number;
  title: string;
}

/** One piece of work in one agent's hands. */
export type Assignment = PullLink & { agent: string } & (
    | { kind: "monitor" | "request" }
    | { kind: "claim"; role: "anchor" | "enricher"; since: string; expiresAt: string }
  );

export function linkOf({ repo, number, title }: Row): PullLink {
  return { repo: repo.name, number, title };
}

export function assignmentsOf(row: Row): Assignment[] {
  const pull = linkOf(row);
  const { claims, waitingOn } = row.review;
  const asked = waitingOn.filter((name) => name.includes("/") && !claims.some(({ agent }) => agent === name));

  return [
    ...claims.map<Assignment>(({ agent, role, at, expiresAt }) => ({
      ...pull,
      agent,
      kind: "claim",
      role,
      since: iso(at),
      expiresAt: iso(expiresAt),
    })),
    ...asked.map<Assignment>((agent) => ({ ...pull, agent, kind: "request" })),
    ...row.monitors.map<Assignment>((agent) => ({ ...pull, agent, kind: "monitor" })),
  ];
}
