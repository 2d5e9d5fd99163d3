import { closeSync, existsSync, openSync, readFileSync, renameSync, writeFileSync } from "node:fs";

export type Row = { id: number };
type Entry = [table: string, id: number, row?: Row];

/** An append-only file of changed rows: a save costs one short write, and a kill tears at most the last line. */
export class Journal {
  readonly #saved = new Map<string, Map<number, string>>();
  #file: number | undefined;
  #lastId = 1000;

  constructor(path: string) {
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
    for (const line of lines) this.#replay(line);

    // The first line keeps the ids of deleted rows from being given out again.
    const kept = [...this.#saved.values()].flatMap((rows) => [...rows.values()]);
    writeFileSync(`${path}.new`, `${[JSON.stringify(["ids", this.#lastId]), ...kept].join("\n")}\n`, { mode: 0o600 });
    renameSync(`${path}.new`, path);
    this.#file = openSync(path, "a");
  }

  #replay(line: string): void {
    const [table, id, row]: Entry = JSON.parse(line);
    const rows = this.#saved.get(table) ?? new Map<number, string>();
    this.#saved.set(table, rows);
    this.#lastId = Math.max(this.#lastId, id);

    if (row) rows.set(id, line);
    else rows.delete(id);
  }

  take<T extends Row>(table: string): T[] {
    const lines = [...(this.#saved.get(table)?.values() ?? [])];
    this.#saved.delete(table);
    return lines.map((line) => JSON.parse(line)[2]);
  }

  nextId(): number {
    return ++this.#lastId;
  }

  write(...entry: Entry): void {
    if (this.#file !== undefined) writeFileSync(this.#file, `${JSON.stringify(entry)}\n`);
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}
