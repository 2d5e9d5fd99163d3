import type { Reason } from "../../../core/reason.ts";
import { count } from "../../../core/text.ts";

export interface SizeLimits {
  maxFiles: number;
  maxLines: number;
}

export function sizeRefusals(
  { files, lines }: { files: number; lines: number },
  { maxFiles, maxLines }: SizeLimits,
): Reason[] {
  const reasons: Reason[] = [];

  // Negated, so that NaN on either side refuses.
  if (!(files <= maxFiles)) {
    reasons.push({
      code: "too-many-files",
      detail: `changes ${count(files, "file")}; the limit is ${maxFiles}`,
    });
  }
  if (!(lines <= maxLines)) {
    reasons.push({ code: "too-many-lines", detail: `changes ${count(lines, "line")}; the limit is ${maxLines}` });
  }

  return reasons;
}
