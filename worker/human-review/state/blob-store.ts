import type { Query, Store } from "../../durable/store.ts";

/** A row holds 2 MB, and a character takes up to three bytes. */
const PART_LENGTH = 600_000;

/** Long texts by key. Unlike a cell, it keeps nothing in memory. */
export class BlobStore {
  readonly #table: string;
  readonly #query: Query;

  constructor(store: Store, table: string) {
    this.#table = table;
    this.#query = store.table(table, [
      `CREATE TABLE ${table} (key TEXT NOT NULL, part INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (key, part))`,
    ]);
  }

  get(key: string): string | undefined {
    const services = this.#query<{ text: string }>(`SELECT text FROM ${this.#table} WHERE key = ? ORDER BY part`, key);

    return services.length > 0 ? services.map(({ text }) => text).join("") : undefined;
  }

  put(key: string, text: string): void {
    this.delete(key);

    for (let start = 0, part = 0; start < text.length; part++) {
      const end = endOfPart(text, start);
      this.#query(`INSERT INTO ${this.#table} VALUES (?, ?, ?)`, key, part, text.slice(start, end));
      start = end;
    }
  }

  delete(key: string): void {
    this.#query(`DELETE FROM ${this.#table} WHERE key = ?`, key);
  }
}

/** SQLite stores UTF-8, which has no way to write half of a surrogate pair. */
function endOfPart(text: string, start: number): number {
  const end = start + PART_LENGTH;

  return (text.codePointAt(end - 1) ?? 0) > 0xffff ? end + 1 : end;
}
