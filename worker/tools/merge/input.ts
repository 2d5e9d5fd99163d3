import { z } from "zod";
import type { Scope } from "../../rules/agent.ts";
import { MERGE_METHODS } from "../../rules/policy.ts";
import { pullInput } from "../tool.ts";

export const mergeInput = {
  ...pullInput,
  autonomy: z.enum(["propose", "auto"]).optional().describe("auto only if the person asked to merge"),
  mergeMethod: z.enum(MERGE_METHODS).optional(),
  maxFiles: z.int().min(0).optional(),
  maxLines: z.int().min(0).optional(),
};

export function scopeOf({ autonomy }: { autonomy?: string }): Scope {
  return autonomy === "auto" ? "merge" : "write";
}
