/** A page ends once it holds this much JSON. */
const PAGE_LENGTH = 20_000;
const PAGE_ITEMS = 50;

export interface Paged<T> {
  items: T[];
  /** Set where there is more, and gives the `offset` that reads on. */
  nextOffset?: number;
}

/** The first page of `rest`, which is a list from `offset` on. `continues` says that the list goes on beyond `rest`. */
export function firstPage<T>(rest: readonly T[], offset: number, continues = false): Paged<T> {
  const items: T[] = [];
  let length = 0;

  for (const item of rest.slice(0, PAGE_ITEMS)) {
    length += JSON.stringify(item).length;
    if (length > PAGE_LENGTH && items.length > 0) break;
    items.push(item);
  }

  return { items, nextOffset: continues || items.length < rest.length ? offset + items.length : undefined };
}

export function pageOf<T>(all: readonly T[], offset: number): Paged<T> & { total: number } {
  return { total: all.length, ...firstPage(all.slice(offset), offset) };
}

/** Shortens a text to `length`, which includes the notice that says so. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;

  const notice = `… [cut from ${text.length} characters]`;
  return text.slice(0, Math.max(0, length - notice.length)).toWellFormed() + notice;
}
