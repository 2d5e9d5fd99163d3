import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { replaceFile } from "./objects.ts";

export const isRefName = (ref: string): boolean =>
  /^refs\/[^/]+\/./.test(ref) && !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[./]|[./]$|\.lock(\/|$)/u.test(ref);

export const branchOf = (ref: string): string | undefined => /^refs\/heads\/(.+)/.exec(ref)?.[1];

/** Git's loose refs, mirrored in memory. */
export class Refs {
  readonly #dir: string;
  readonly #shas = new Map<string, string>();

  constructor(dir: string) {
    this.#dir = dir;
    for (const file of readdirSync(join(dir, "refs"), { recursive: true, withFileTypes: true })) {
      const ref = relative(dir, join(file.parentPath, file.name));
      if (file.isFile() && isRefName(ref)) this.reload(ref);
    }
  }

  get(ref: string): string | undefined {
    return this.#shas.get(ref);
  }

  under(prefix: string): [ref: string, sha: string][] {
    return [...this.#shas].filter(([ref]) => ref.startsWith(prefix)).sort();
  }

  pointingAt(sha: string): string[] {
    return [...this.#shas.keys().filter((ref) => this.#shas.get(ref) === sha)];
  }

  /** `a` and `a/b` cannot both exist. */
  collides(ref: string): boolean {
    return this.#shas.keys().some((other) => other.startsWith(`${ref}/`) || ref.startsWith(`${other}/`));
  }

  set(ref: string, sha: string | undefined): void {
    const path = join(this.#dir, ref);
    // Deleted refs leave their folders behind, and one may be in the way.
    if (!sha || !this.#shas.has(ref)) rmSync(path, { recursive: true, force: true });
    if (sha) replaceFile(path, `${sha}\n`);
    this.reload(ref);
  }

  reload(ref: string): void {
    const path = join(this.#dir, ref);
    if (existsSync(path)) this.#shas.set(ref, readFileSync(path, "utf8").trim());
    else this.#shas.delete(ref);
  }
}
