import picomatch from "picomatch/posix";

/** The paths of one diff, under both names where a file is renamed. */
export interface KnownPaths {
  key: string;
  paths: string[];
  /** False where GitHub did not list them all. */
  whole: boolean;
  /** Those of them that `globs` match. */
  forPeople: string[];
  globs: string[];
}

/** Hidden files count, case does not, and a line break in a name does not end a match. */
const OPTIONS = { dot: true, flags: "is", nonegate: true };

/** As in CODEOWNERS, a folder stands for all that is in it, and a name with no slash inside is found at any depth. */
function expanded(glob: string): string[] {
  const trimmed = glob.replace(/\/+$/, "").replace(/(?<!\\)[()]/g, "\\$&");
  const anchored = trimmed.includes("/") ? trimmed.replace(/^\.?\/+/, "") : `**/${trimmed}`;

  return [anchored, `${anchored}/**`];
}

/** The paths that one of the globs matches, and none that begins with `!`. */
export function pathsForPeople(paths: string[], globs: string[]): string[] {
  if (globs.length === 0) return [];

  const included = globs.filter((glob) => !glob.startsWith("!"));
  const excluded = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1));
  const isIncluded = picomatch((included.length > 0 ? included : ["**"]).flatMap(expanded), OPTIONS);
  const isExcluded = picomatch(excluded.flatMap(expanded), OPTIONS);

  return paths.filter((path) => isIncluded(path) && !isExcluded(path));
}
