import { z } from "zod";

export const SEVERITIES = ["critical", "high", "medium", "low"] as const;
export const CONFIDENCES = ["confirmed", "high", "plausible", "unverified"] as const;
export const FINDING_SCOPES = ["introduced", "regression", "pre-existing", "follow-up", "accepted-risk"] as const;
export const STATUSES = [
  "open",
  "still-open",
  "regressed",
  "resolved",
  "superseded",
  "accepted-risk",
  "follow-up",
] as const;

export const findingSchema = z.object({
  id: z.string(),
  title: z.string(),
  severity: z.enum(SEVERITIES),
  confidence: z.enum(CONFIDENCES),
  scope: z.enum(FINDING_SCOPES),
  status: z.enum(STATUSES),
  blocking: z.boolean(),
  path: z.string().optional(),
  line: z.number().optional(),
  evidence: z.string().optional(),
  remediation: z.string().optional(),
  reopenedBecause: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** A finding as a reviewer gives it. For one that was raised before, the id and a status are enough. */
export type StatedFinding = Pick<Finding, "id"> & Partial<Finding>;

export const assessmentSchema = z.object({
  findingId: z.string(),
  disposition: z.enum(["confirm", "refute"]),
  rationale: z.string(),
});
export type Assessment = z.infer<typeof assessmentSchema>;

export function isOpen({ status }: Pick<Finding, "status">): boolean {
  return status === "open" || status === "still-open" || status === "regressed";
}

export function isGone({ status }: Finding): boolean {
  return status === "resolved" || status === "superseded";
}

export function isAcceptedRisk({ status, scope }: Finding): boolean {
  return status === "accepted-risk" || scope === "accepted-risk";
}

export function blockersAmong(findings: Finding[]): Finding[] {
  return findings.filter(({ blocking }) => blocking);
}
