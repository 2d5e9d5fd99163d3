import { sha256 } from "../../core/secrets.ts";

const NAME_LENGTH = 200;

/** What the legs of a matrix differ in: values in brackets, a shard, a version or a system. */
const LEG =
  /\([^()]*\)|\[[^[\]]*\]|\b(?:shard )?\d+ ?(?:\/|of) ?\d+\b|(?<![a-z\d])v?\d+(?:\.[\dx]+)*\b|\b(?:on )?(?:ubuntu|linux|macos|windows)(?:-[\w.]+)?/gi;

/** A check's name, less its matrix values. */
export function jobOf(checkName: string): string {
  const name = checkName.slice(0, NAME_LENGTH);
  const job = name.replace(LEG, "").replace(/\s+/g, " ");

  return job.replace(/^[\s,:/|_-]+|[\s,:/|_-]+$/g, "") || name;
}

/** What differs between two runs that fail for one reason, in the order in which it is taken out. */
const INCIDENTAL: [RegExp, string][] = [
  [/\b\d{4}[-/]\d\d[-/]\d\d(?:[T ]?\d\d[:_]\d\d[:_][\d._]+Z?)?|\b\d\d:\d\d:\d\d(?:[.,]\d+)?/g, "<time>"],
  [/\b\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?|m|min)\b/g, "<time>"],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b0x[\da-f]+\b/gi, "<id>"],
  [/(?:\b\d{1,3}(?:\.\d{1,3}){3}|\blocalhost|\[?::1\]?)(?::\d+)?/g, "<address>"],
  // A path keeps its last part, since one error in two files is two failures.
  [/(?<![^\s"'`(=[])[^\s"'`()=[]*[\\/](?=[\w.<-])/g, ""],
  [/(\.\w+)(?::\[?\d+(?:[:,]\d+)?\]?|\(\d+,\d+\))|\bline \d+|^\s*\d+:\d+ /g, "$1"],
  [/\btmp[\w.-]{6,}|\b(?=(?:[a-z]*\d){2})(?=\d*[a-z])[a-z\d]{7,}\b|(?<![a-z\d])\d{4,}\b/gi, "<id>"],
  // Where a test comes in the run, and how many others there were.
  [/^\s*(?:not ok \d+|\d+\))|\[ *\d+%\]|\b\d+ (?:passed|skipped|ignored|tests?|warnings?)\b/g, ""],
  [/\s+/g, " "],
];

function withoutIncidentals(line: string): string {
  return INCIDENTAL.reduce((text, [pattern, standIn]) => text.replace(pattern, standIn), line).trim();
}

/** Tests that run side by side report in any order, so the order of the errors does not count. */
export async function fingerprintOf(checkName: string, errors: string[]): Promise<string | undefined> {
  const lines = [...new Set(errors.map(withoutIncidentals))].filter(Boolean).sort();

  return lines.length > 0 ? (await sha256(JSON.stringify([jobOf(checkName), lines]))).slice(0, 16) : undefined;
}
