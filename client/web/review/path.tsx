import type { VNode } from "preact";
import { plain } from "./plain.tsx";

export function splitPath(path: string): [folder: string, name: string] {
  const nameAt = path.lastIndexOf("/") + 1;

  return [path.slice(0, nameAt), path.slice(nameAt)];
}

/** Where there is no room for all of it, the folder gives way to the file's name and what comes `after` that. */
export function Path({ path, after = "" }: { path: string; after?: string }): VNode {
  const [folder, name] = splitPath(path);

  return (
    <span class="path" title={path}>
      <span class="truncate">{plain(folder)}</span>
      <span>{plain(name + after)}</span>
    </span>
  );
}
