import type { Ecosystem } from "../ecosystem.ts";
import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { npm } from "./npm.ts";
import { python } from "./python.ts";

export const ecosystems: readonly Ecosystem[] = [npm, cargo, go, python];

const formats = ecosystems.flatMap(({ manifests, lockfiles }) => [...manifests, ...lockfiles]);

/** Whether evaluating an upgrade needs this file's text at base and head. */
export function isDependencyFile(path: string): boolean {
  return formats.some((format) => format.path.test(path));
}
