import { z } from "zod";
import type { Tool } from "../api/tool.ts";
import { Problem } from "../core/problem.ts";
import type { JobKind } from "./contract.ts";
import { JOB_TOOLS } from "./rules/tools.ts";

const withAction = z.object({ action: z.string() });

function narrowed(tool: Tool, actions: string[]): Tool {
  const limit = `A job can use only these actions of ${tool.name}: ${actions.join(", ")}.`;

  return {
    ...tool,
    description: `${limit} ${tool.description}`,
    input: tool.input.extend({ action: z.enum(actions) }),

    async invoke(input, callWith) {
      if (!actions.includes(withAction.safeParse(input).data?.action ?? "")) throw new Problem("forbidden", limit);

      return tool.invoke(input, callWith);
    },
  };
}

/** The tools as a job of this kind has them. */
export function toolsOfJob(kind: JobKind, tools: readonly Tool[]): Tool[] {
  return tools.flatMap((tool) => {
    const allowed = JOB_TOOLS[kind][tool.name];
    if (!allowed) return [];

    return allowed === "all" ? tool : narrowed(tool, allowed);
  });
}
