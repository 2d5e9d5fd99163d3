import type { Input, Tool } from "../../local/connection.ts";

export interface Operation {
  /** What an approval is given for, such as `github_issue comment` or `pr_expedite auto`. */
  name: string;
  canMerge: boolean;
}

/** The operation that the person must approve before this call is made, if there is one. */
export function guardedOperation(tool: Tool, input: Input): Operation | undefined {
  const name = [tool.name, input.action].filter(Boolean).join(" ");

  if ((input.autonomy ?? "propose") !== "propose") return { name: `${name} auto`, canMerge: true };
  if (input.autoMerge) return { name: `${name} autoMerge`, canMerge: true };
  if (name === "upgrade_order start") return { name, canMerge: true };
  if (!tool.name.startsWith("github_")) return undefined;

  const reads = tool._meta?.["pullwire/reads"];
  if (Array.isArray(reads) && reads.includes(input.action)) return undefined;
  return { name, canMerge: name === "github_pull merge" };
}
