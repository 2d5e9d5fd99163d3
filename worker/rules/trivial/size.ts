import type { Reason } from "../reason.ts";
import { count } from "../text.ts";
import type { ChangedFile } from "./changed-file.ts";

export interface SizeLimits {
  maxFiles: number;
  maxLines: number;
}

export function sizeRefusals(files: readonly ChangedFile[], { maxFiles, maxLines }: SizeLimits): Reason[] {
  const lines = files.reduce((sum, file) => sum + file.additions + file.deletions, 0);
  const reasons: Reason[] = [];

  // Negated, so that NaN on either side refuses.
  if (!(files.length <= maxFiles)) {
    reasons.push({
      code: "too-many-files",
      detail: `changes ${count(files.length, "file")}; the limit is ${maxFiles}`,
    });
  }
  if (!(lines <= maxLines)) {
    reasons.push({ code: "too-many-lines", detail: `changes ${count(lines, "line")}; the limit is ${maxLines}` });
  }

  return reasons;
}
