import type { Tool as Listing } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Tool } from "./tool.ts";

/** Bounds that are only there to refuse nonsense. A model pays for each one that it reads. */
const UNSTATED = ["$schema", "maxLength", "maximum", "exclusiveMinimum", "minimum", "pattern"];

const inputSchema = z.looseObject({ type: z.literal("object"), properties: z.record(z.string(), z.json()).optional() });

/** A tool as `tools/list` gives it. */
export function listingOf({ name, description, input, toolset, scope, reads }: Tool): Listing {
  const full = JSON.stringify(z.toJSONSchema(input, { io: "input" }));
  const lean = JSON.parse(full, (key, value) =>
    UNSTATED.includes(key) && typeof value !== "object" ? undefined : value,
  );

  return {
    name,
    description,
    inputSchema: inputSchema.parse(lean),
    annotations: scope === "read" ? { readOnlyHint: true } : undefined,
    _meta: { "pullwire/toolset": toolset, "pullwire/reads": reads },
  };
}
