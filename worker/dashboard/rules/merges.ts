import { z } from "zod";
import { iso } from "../../core/time.ts";
import type { TimelineEvent } from "../../core/timeline-event.ts";

/** The merge record shows this many at a time. */
export const MERGES_SHOWN = 50;

export interface MergeRecord {
  repo: string;
  number: number;
  title?: string;
  at: string;
  by?: string;
  /** Present where it went through the gate. */
  gate?: { sha: string; mergeSha?: string; method?: string; path?: string; evidence: string[] };
}

const gateData = z.object({
  sha: z.string(),
  mergeSha: z.string().optional(),
  method: z.string().optional(),
  path: z.string().optional(),
  evidence: z.array(z.string()).default([]),
});

/** One merge is told of twice: by the gate, with its evidence, and by GitHub, with its title. */
export function mergeRecordOf(repo: string, number: number, at: number, told: TimelineEvent[]): MergeRecord {
  const gated = told.find(({ kind }) => kind === "merged-by-gate");
  const seen = told.find(({ kind }) => kind === "merged");

  return {
    repo,
    number,
    title: seen?.data?.title?.toString(),
    at: iso(at),
    by: (gated ?? seen)?.by,
    gate: gateData.safeParse(gated?.data).data,
  };
}
