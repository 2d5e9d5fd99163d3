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

export interface Finding {
  id: string;
  title: string;
  severity: (typeof SEVERITIES)[number];
  confidence: (typeof CONFIDENCES)[number];
  scope: (typeof FINDING_SCOPES)[number];
  status: (typeof STATUSES)[number];
  blocking: boolean;
  path?: string;
  line?: number;
  evidence?: string;
  remediation?: string;
  reopenedBecause?: string;
}

/** A finding as a reviewer gives it. For one that was raised before, the id and a status are enough. */
export type StatedFinding = Pick<Finding, "id"> & Partial<Finding>;

export interface Assessment {
  findingId: string;
  disposition: "confirm" | "refute";
  rationale: string;
}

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
