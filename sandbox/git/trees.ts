import { Refusal } from "../errors.ts";
import type { Git } from "./git.ts";
import { type Entry, treeMode } from "./objects.ts";

export type Edit = { path: string; entry: Omit<Entry, "name"> | undefined };

export function entryAt(git: Git, commit: string, path: string): Entry | undefined {
  let entry: Entry | undefined = { name: "", mode: treeMode, sha: git.objects.commit(commit).tree };

  for (const name of path.split("/").filter(Boolean)) {
    if (entry?.mode !== treeMode) return undefined;
    entry = git.objects.tree(entry.sha).find((child) => child.name === name);
  }
  return entry;
}

export function textAt(git: Git, commit: string, path: string): string | undefined {
  const entry = entryAt(git, commit, path);
  return entry?.mode.startsWith("100") ? git.objects.read(entry.sha).content.toString() : undefined;
}

/** Every entry below a tree, named by its path. */
export function walkTree(git: Git, tree: string, prefix = ""): Entry[] {
  return git.objects.tree(tree).flatMap((entry) => {
    const name = prefix + entry.name;
    return [{ ...entry, name }, ...(entry.mode === treeMode ? walkTree(git, entry.sha, `${name}/`) : [])];
  });
}

export function editTree(git: Git, tree: string | undefined, edits: Edit[]): string {
  const entries = new Map((tree ? git.objects.tree(tree) : []).map((entry) => [entry.name, entry]));

  for (const [name, group] of Map.groupBy(edits, ({ path }) => path.split("/", 1)[0] ?? "")) {
    if (["", ".", "..", ".git"].includes(name) || name.includes("\0")) {
      throw new Refusal(422, "path contains a malformed path component");
    }

    for (const { entry } of group.filter(({ path }) => path === name)) {
      if (entry) entries.set(name, { ...entry, name });
      else entries.delete(name);
    }

    const below = group.filter(({ path }) => path !== name);
    if (below.length === 0) continue;

    const folder = entries.get(name);
    const inner = below.map(({ path, entry }) => ({ path: path.slice(name.length + 1), entry }));
    const sha = editTree(git, folder?.mode === treeMode ? folder.sha : undefined, inner);
    if (git.objects.tree(sha).length > 0) entries.set(name, { name, mode: treeMode, sha });
    else entries.delete(name);
  }
  return git.objects.writeTree([...entries.values()]);
}
