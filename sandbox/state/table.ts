import { found } from "../errors.ts";
import type { Journal, Row } from "./journal.ts";

type Key = string | number;
export type Saved<Fields> = Readonly<Fields & Row>;

/** Rows in memory, oldest first, with one index. Every change is saved before it returns. */
export class Table<Fields extends object> {
  readonly #rows = new Map<number, Saved<Fields>>();
  readonly #groups = new Map<Key, Set<Saved<Fields>>>();
  readonly #journal: Journal;
  readonly #name: string;
  readonly #keyOf: (row: Saved<Fields>) => Key;

  constructor(journal: Journal, name: string, keyOf: (row: Saved<Fields>) => Key) {
    this.#journal = journal;
    this.#name = name;
    this.#keyOf = keyOf;
    for (const row of journal.take<Fields & Row>(name)) this.#index(row);
  }

  #index(row: Saved<Fields>): void {
    const key = this.#keyOf(row);
    this.#rows.set(row.id, row);
    this.#groups.set(key, (this.#groups.get(key) ?? new Set()).add(row));
  }

  get(id: number | undefined): Saved<Fields> | undefined {
    return id === undefined ? undefined : this.#rows.get(id);
  }

  need(id: number): Saved<Fields> {
    return found(this.get(id));
  }

  all(): Saved<Fields>[] {
    return [...this.#rows.values()];
  }

  of(key: Key): Saved<Fields>[] {
    return [...(this.#groups.get(key) ?? [])];
  }

  add(fields: Fields): Saved<Fields> {
    const row = { ...fields, id: this.#journal.nextId() };
    this.#index(row);
    this.#journal.write(this.#name, row.id, row);
    return row;
  }

  update<T extends Saved<Fields>>(row: T, changes: Partial<NoInfer<T>>): T {
    const before = this.#keyOf(row);
    Object.assign(row, changes);
    if (this.#keyOf(row) !== before) {
      this.#groups.get(before)?.delete(row);
      this.#index(row);
    }

    this.#journal.write(this.#name, row.id, row);
    return row;
  }

  remove(row: Saved<Fields>): void {
    this.#rows.delete(row.id);
    this.#groups.get(this.#keyOf(row))?.delete(row);
    this.#journal.write(this.#name, row.id);
  }
}
