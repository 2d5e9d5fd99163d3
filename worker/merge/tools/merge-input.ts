import { z } from "zod";
import type { Call } from "../../api/call.ts";
import { pullInput } from "../../api/tool.ts";
import type { Scope } from "../../core/agent.ts";
import { monitorFields } from "../../core/event.ts";
import { MERGE_METHODS } from "../../core/policy.ts";
import type { PullRef } from "../../core/reference.ts";
import { accountOf } from "../../durable/env.ts";

export const mergeInput = {
  ...pullInput,
  autonomy: z.enum(["propose", "auto"]).optional().describe("auto only if the person asked to merge"),
  mergeMethod: z.enum(MERGE_METHODS).optional(),
  maxFiles: z.int().min(0).optional(),
  maxLines: z.int().min(0).optional(),
};

/** A merge queue's outcome comes later, as a report, so that result says which events to follow. */
export async function withFollowUp<T extends { status: string }>(
  call: Call,
  ref: PullRef,
  merging: Promise<T>,
): Promise<T> {
  const [result, cursor] = await Promise.all([merging, accountOf(call.env, call.agent).inbox.cursor()]);

  return result.status === "enqueued" ? { ...result, ...monitorFields(ref), cursor } : result;
}

export function scopeOf({ autonomy }: { autonomy?: string }): Scope {
  return autonomy === "auto" ? "merge" : "write";
}
