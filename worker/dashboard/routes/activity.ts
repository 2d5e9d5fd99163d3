import type { Context } from "hono";
import { z } from "zod";
import type { Authenticated } from "../../api/feature.ts";
import { callOf } from "../../auth/index.ts";
import { strictObject } from "../../core/input.ts";
import type { ActivityReport, Merges } from "../contract.ts";
import { fittingRange, RANGE_NAMES, reportOf, startOf } from "../rules/activity.ts";
import type { ActivityRecord } from "../rules/figures.ts";
import { MERGES_SHOWN, type MergeRecord } from "../rules/merges.ts";
import { queryOf, text, visibleRepositoriesOf } from "./request.ts";

const activityQuery = strictObject({
  repo: text,
  range: z.enum(RANGE_NAMES).optional(),
  utcOffset: z.coerce.number().int().min(-720).max(840).default(0),
});

const mergesQuery = strictObject({
  repo: text,
  cursor: z.iso.datetime("must be the nextCursor of an earlier answer.").optional(),
});

export async function activity(c: Context<Authenticated>): Promise<Response> {
  const call = callOf(c, "read");
  const { repo, range, utcOffset } = queryOf(c, activityQuery);
  const moment = { now: Date.now(), utcOffset };
  const since = startOf(range ?? "7d", moment);

  const sight = await visibleRepositoriesOf(call, repo);
  const records = (
    await sight.ask<ActivityRecord[]>((installation, repoIds) => installation.activity.records(repoIds, since))
  ).flat();

  return Response.json(reportOf(records, range ?? fittingRange(records, moment), moment) satisfies ActivityReport);
}

export async function merges(c: Context<Authenticated>): Promise<Response> {
  const call = callOf(c, "read");
  const { repo, cursor } = queryOf(c, mergesQuery);
  const before = cursor ? Date.parse(cursor) : Number.MAX_SAFE_INTEGER;

  const sight = await visibleRepositoriesOf(call, repo);
  const lists = await sight.ask<MergeRecord[]>((installation, repoIds) =>
    installation.activity.merges(repoIds, before),
  );

  const found = lists.flat().sort((left, right) => right.at.localeCompare(left.at));
  const shown = found.slice(0, MERGES_SHOWN);
  const last = shown.length < found.length ? shown.at(-1) : undefined;

  return Response.json({ merges: shown, nextCursor: last?.at ?? null } satisfies Merges);
}
