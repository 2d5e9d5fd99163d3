import type { ChangedFile } from "../../core/changed-file.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { LockToken } from "../../durable/lock.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { readChanges } from "../../github/changed-files.ts";
import { refusals } from "../rules/gate/index.ts";
import { expediteRefusals } from "../rules/trivial.ts";
import { type Result, rangeOf, readForDecision } from "./decision.ts";
import { type Ask, outOfPlay, propose } from "./proposal.ts";
import type { Merge } from "./queue-stay.ts";

/** A change this far over the caps is refused by its size alone, without fetching it. */
export function isWorthReading({ changedFiles, additions, deletions }: Snapshot): boolean {
  return changedFiles <= 100 && additions + deletions <= 20_000;
}

/** Merges a trivial change where it is given `merge` and the gate agrees, and otherwise proposes. */
export async function expedite(held: LockToken, services: Services, ask: Ask, merge?: Merge): Promise<Result> {
  const { env, pull } = services;
  const [evaluation, files] = await readForDecision<ChangedFile[]>(pull, async (expected) =>
    isWorthReading(expected) ? readChanges(githubAsApp(env, expected.repo), rangeOf(expected)) : [],
  );

  const over = outOfPlay(evaluation);
  if (over) return over;

  const own = expediteRefusals(evaluation.pull, files, ask);
  const result = await merge?.(evaluation, {
    agent: ask.agent,
    path: "expedite",
    method: ask.mergeMethod,
    reasons: own,
  });
  if (result && result.status !== "refused") return result;

  const reasons = result?.reasons ?? [...own, ...refusals(evaluation, { method: ask.mergeMethod, asItIs: true })];
  return propose(held, services, evaluation, ask, "as a trivial change", reasons);
}
