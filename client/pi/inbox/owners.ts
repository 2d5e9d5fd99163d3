import { readIfThere, removeOld, writeFiles } from "../../local/files.ts";

const KEEP_DAYS = 90;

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
    return readIfThere(this.#directory, encodeURIComponent(name));
  }

  take(name: string, conversation: string): void {
    writeFiles(this.#directory, { [encodeURIComponent(name)]: conversation });
  }

  /** An empty file, unlike none, does not hand the subscription back to an earlier owner. */
  release(name: string): void {
    this.take(name, "");
  }

  prune(): void {
    removeOld("files", this.#directory, KEEP_DAYS);
  }
}
