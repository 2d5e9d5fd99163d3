import type { Finding } from "./rules/finding.ts";

export type { Finding };

/** `GET /health` */
export interface ServerHealth {
  ok: boolean;
  version: string;
  /** The names of the settings that the Worker lacks. */
  missing: string[];
}

/** `GET /api/doctor` */
export interface Diagnosis {
  findings: Finding[];
}

/** `GET /api/doctor/repository?repo=owner/name` */
export interface RepositoryDiagnosis extends Diagnosis {
  /** These are absent where the policy could not be read. */
  readyLabel?: string;
  policy?: { autoMerge: boolean; mergeQueue: boolean };
}
