import { nonEmpty } from "../../core/lists.ts";
import type { ReasonCode } from "../../core/reason-codes.ts";
import { iso } from "../../core/time.ts";
import type { BoardCounts } from "./board.ts";
import type { BoardPull } from "./entry.ts";

/** The last sign of life of an agent, which is `login/name`. */
export interface Heard {
  agent: string;
  at: number;
  connected: boolean;
}

/** As much of a row as a model needs to choose one. `pr_status` has the rest. */
interface ListedPull extends Pick<BoardPull, "state" | "turn" | "stalled" | "runningJobs" | "stale"> {
  pr: string;
  author: string;
  blockers?: ReasonCode[];
  monitors: { agent: string; lastHeardAt?: string; connected: boolean }[];
  untrusted: { title: string };
}

export function listedPullOf(pull: BoardPull, heard: Heard[]): ListedPull {
  const { state, turn, stalled, runningJobs, stale, title } = pull;
  const monitors = pull.monitors.map((agent) => {
    const last = heard.find((one) => one.agent === agent);
    return { agent, lastHeardAt: last && iso(last.at), connected: last?.connected ?? false };
  });

  return {
    pr: `${pull.repo}#${pull.number}`,
    author: pull.author.login,
    state,
    turn,
    stalled,
    blockers: nonEmpty([...new Set(pull.blockers.map(({ code }) => code))]),
    monitors,
    runningJobs,
    stale,
    untrusted: { title },
  };
}

/** How many each value of `state` finds, where it finds any. */
export function totalsOf(counts: BoardCounts): Record<string, number> {
  const stalled = Object.values(counts).reduce((sum, count) => sum + count.stalled, 0);
  const totals = Object.entries(counts).map(([state, { total }]) => [state, total] as const);

  return Object.fromEntries([["stalled", stalled] as const, ...totals].filter(([, total]) => total > 0));
}
