import type { Context } from "../../core/context.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Reading, Snapshot } from "../../core/snapshot.ts";
import { readPull } from "../../github/snapshot.ts";
import { githubAsApp, installationOf, repositoryOf } from "../env.ts";
import type { PullContext } from "./schema.ts";

/** Asks for the context that the `last` snapshot needs in the same trip, and again if the reading needs another. */
export async function fetchPull(
  { env, state }: PullContext,
  ref: PullRef,
  last: Snapshot | undefined,
  fresh: boolean,
): Promise<[Reading, Context]> {
  const repository = repositoryOf(env, ref.repo);
  // Its own merge outdates the policy, which by then decides nothing about it.
  const mayHaveMerged = !fresh && (last?.state === "merged" || state.queueEntry.get() !== undefined);

  const [reading, early, freeze] = await Promise.all([
    readPull(githubAsApp(env, ref.repo), ref, last),
    last && repository.settings.context(ref.repo, { base: last.baseRef, fresh, lastKnown: mayHaveMerged }),
    installationOf(env, ref.repo).freezes.of(ref.repo),
  ]);

  const { repo, baseRef: base, defaultSha } = reading;
  const isRecentEnough = mayHaveMerged ? reading.state === "merged" : early?.defaultSha === defaultSha;
  const stillHolds = early && base === last?.baseRef && isRecentEnough;
  const context = stillHolds ? early : await repository.settings.context(repo, { base, defaultSha, fresh });
  return [reading, { ...context, freeze }];
}

/** The repository has the policy and the rules for all of its pull requests, so GitHub is not asked about this one. */
export async function fetchContext({ env }: PullContext, { repo }: PullRef, base: string): Promise<Context> {
  const [context, freeze] = await Promise.all([
    repositoryOf(env, repo).settings.context(repo, { base }),
    installationOf(env, repo).freezes.of(repo),
  ]);

  return { ...context, freeze };
}
