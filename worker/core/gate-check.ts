import { z } from "zod";
import { sameName } from "./text.ts";

/** The check by which the gate's verdict shows on GitHub. */
export const GATE_CHECK = "pullwire/gate";

/** The title of every green one. A status cannot show who wrote it, so another title gives away another writer. */
export const GATE_PASSED = "Nothing stands in the way";

/** By name alone, so it may be someone else's. */
export function isGateCheck(name: string): boolean {
  return sameName(name, GATE_CHECK);
}

/** What the check says. `title` is one line, and `summary` is Markdown. */
export const gateReportSchema = z.object({
  state: z.enum(["passed", "pending", "failed", "off"]),
  title: z.string(),
  summary: z.string(),
});
export type GateReport = z.infer<typeof gateReportSchema>;

/** A report as GitHub has it. A commit status has neither a summary nor a run. */
export const postedReportSchema = gateReportSchema.partial({ summary: true }).extend({ runId: z.number().optional() });
export type PostedReport = z.infer<typeof postedReportSchema>;

export function showsReport(posted: PostedReport | undefined, { state, title, summary }: GateReport): boolean {
  return posted?.state === state && posted.title === title && (posted.summary ?? summary) === summary;
}
