import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const KEPT_MS = 90 * 24 * 60 * 60 * 1000;

/**
 * Which conversation last took up each subscription. Conversations that share an agent's inbox run in different processes,
 * so this is on disk, with a file for each subscription so that no write can undo another.
 */
export class Owners {
  readonly #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  of(name: string): string | undefined {
    const path = this.#path(name);
    return existsSync(path) ? readFileSync(path, "utf8") : undefined;
  }

  take(name: string, conversation: string): void {
    mkdirSync(this.#directory, { recursive: true });
    writeFileSync(this.#path(name), conversation);
  }

  /** An empty file, unlike none, does not hand the subscription back to an earlier owner. */
  release(name: string): void {
    this.take(name, "");
  }

  prune(): void {
    for (const name of existsSync(this.#directory) ? readdirSync(this.#directory) : []) {
      const path = join(this.#directory, name);
      const written = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - written > KEPT_MS) rmSync(path, { force: true });
    }
  }

  #path(name: string): string {
    return join(this.#directory, encodeURIComponent(name));
  }
}
