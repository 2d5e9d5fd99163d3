export interface ChangedFile {
  path: string;
  previousPath?: string;
  status: "added" | "removed" | "modified" | "renamed" | "copied" | "changed";
  additions: number;
  deletions: number;
  /** The git mode at head, such as "100644". Absent for a removed file. */
  mode?: string;
  /** The git mode at the merge base. Absent for a new file. */
  previousMode?: string;
  /** True where the trees show that its bytes are the same on both sides, taking a missing file as empty. */
  sameContent?: boolean;
}

export const PLAIN_FILE = "100644";

export function pathsOf({ path, previousPath }: Pick<ChangedFile, "path" | "previousPath">): string[] {
  return previousPath === undefined ? [path] : [path, previousPath];
}

export function lacksOrigin({ status, previousPath }: ChangedFile): boolean {
  return (status === "renamed" || status === "copied") && !previousPath;
}

export function lacksMode({ status, mode, previousMode }: ChangedFile): boolean {
  const isNew = status === "added" || status === "copied";

  return (status !== "removed" && !mode) || (!isNew && !previousMode);
}

/** False for symlinks, submodules and executables, on either side of the change. */
export function isPlainFile({ status, mode, previousMode }: ChangedFile): boolean {
  return status !== "changed" && [mode, previousMode].every((side) => side === undefined || side === PLAIN_FILE);
}
