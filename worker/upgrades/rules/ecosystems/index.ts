import type { Ecosystem } from "../ecosystem.ts";
import { actions } from "./actions.ts";
import { bundler } from "./bundler.ts";
import { cargo } from "./cargo.ts";
import { docker } from "./docker.ts";
import { go } from "./go.ts";
import { gradle } from "./gradle.ts";
import { maven } from "./maven.ts";
import { npm } from "./npm.ts";
import { nuget } from "./nuget.ts";
import { preCommit } from "./pre-commit.ts";
import { python } from "./python.ts";

export const ecosystems: readonly Ecosystem[] = [
  actions,
  bundler,
  cargo,
  docker,
  go,
  gradle,
  maven,
  npm,
  nuget,
  preCommit,
  python,
];

const formats = ecosystems.flatMap(({ manifests, lockfiles }) => [...manifests, ...lockfiles]);

/** Whether evaluating an upgrade needs this file's text at base and head. */
export function isDependencyFile(path: string): boolean {
  return formats.some((format) => format.path.test(path));
}
