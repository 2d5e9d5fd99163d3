import { Problem } from "../../core/problem.ts";
import type { Query } from "../../durable/store.ts";
import { type DraftEdit, type DraftEntry, keyOf, parseStoredEntry } from "../rules/draft.ts";

const MAX_LENGTH = 2_000_000;

/** What the person has typed and ticked in each review. */
export class Drafts {
  readonly #query: Query;

  constructor(query: Query) {
    this.#query = query;
  }

  get(launch: string): DraftEntry[] {
    const rows = this.#query<{ entry: string }>("SELECT entry FROM drafts WHERE launch = ? ORDER BY rowid", launch);

    return rows.map(({ entry }) => parseStoredEntry(entry));
  }

  edit(launch: string, edits: DraftEdit[]): void {
    const [kept] = this.#query<{ length: number }>(
      "SELECT total(length(entry)) AS length FROM drafts WHERE launch = ? AND key NOT IN (SELECT value FROM json_each(?))",
      launch,
      JSON.stringify(edits.map(({ entry }) => keyOf(entry))),
    );
    const added = edits.filter(({ removed }) => !removed).map(({ entry }) => entry);
    if (added.length > 0 && (kept?.length ?? 0) + JSON.stringify(added).length > MAX_LENGTH) {
      throw new Problem("too-large", "A review holds 2 million characters of notes. Shorten or delete some.");
    }

    for (const { entry, removed } of edits) {
      if (removed) this.#query("DELETE FROM drafts WHERE launch = ? AND key = ?", launch, keyOf(entry));
      else this.#put(launch, entry);
    }
  }

  /** An entry that is there already stays as it is. */
  add(launch: string, entries: DraftEntry[]): void {
    const known = new Set(this.get(launch).map(keyOf));
    const edits = entries.filter((entry) => !known.has(keyOf(entry))).map((entry) => ({ entry }));

    this.edit(launch, edits);
  }

  replace(launch: string, draft: DraftEntry[]): void {
    this.#query("DELETE FROM drafts WHERE launch = ?", launch);
    for (const entry of draft) this.#put(launch, entry);
  }

  #put(launch: string, entry: DraftEntry): void {
    this.#query(
      "INSERT INTO drafts VALUES (?, ?, ?) ON CONFLICT (launch, key) DO UPDATE SET entry = excluded.entry",
      launch,
      keyOf(entry),
      JSON.stringify(entry),
    );
  }
}
