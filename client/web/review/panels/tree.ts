import type { Part } from "../model/parts.ts";

export interface Folder {
  name: string;
  folders: Folder[];
  parts: Part[];
}

/** A folder that holds only another folder is joined with it, as in `src/main/java`. */
export function treeOf(parts: Part[], name = "", depth = 0): Folder {
  const groups = Map.groupBy(parts, ({ file }) => file.path.split("/").slice(0, -1)[depth]);
  const folders = [...groups].flatMap(([inner, own]) => (inner === undefined ? [] : [treeOf(own, inner, depth + 1)]));

  const [only] = folders;
  if (only && groups.size === 1 && depth > 0) return { ...only, name: `${name}/${only.name}` };
  return { name, folders, parts: groups.get(undefined) ?? [] };
}
