import type { Row } from "../../core/row.ts";
import { iso } from "../../core/time.ts";

export interface PullLink {
  repo: string;
  number: number;
  title: string;
}

/** One piece of work in one agent's hands. */
export type Holding = PullLink & { agent: string } & (
    | { kind: "monitor" | "request" }
    | { kind: "claim"; role: "anchor" | "enricher"; since: string; expiresAt: string }
  );

export function linkOf({ repo, number, title }: Row): PullLink {
  return { repo: repo.name, number, title };
}

export function holdingsOf(row: Row): Holding[] {
  const pull = linkOf(row);
  const { claims, waitingOn } = row.review;
  const asked = waitingOn.filter((name) => name.includes("/") && !claims.some(({ agent }) => agent === name));

  return [
    ...claims.map<Holding>(({ agent, role, at, expiresAt }) => ({
      ...pull,
      agent,
      kind: "claim",
      role,
      since: iso(at),
      expiresAt: iso(expiresAt),
    })),
    ...asked.map<Holding>((agent) => ({ ...pull, agent, kind: "request" })),
    ...row.monitors.map<Holding>((agent) => ({ ...pull, agent, kind: "monitor" })),
  ];
}
