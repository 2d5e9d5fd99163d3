export interface Paged<T> {
  items: T[];
  /** Set where there is more, and gives the `offset` that reads on. */
  nextOffset?: number;
}

interface PageLimits<T> {
  maxItems?: number;
  /** In characters. The first item is on the page whatever its length. */
  maxLength?: number;
  /** By default, the length of its JSON. */
  lengthOf?(item: T): number;
}

const DEFAULT_LIMITS = { maxItems: 50, maxLength: 20_000 };

export function jsonLength(item: unknown): number {
  return JSON.stringify(item).length;
}

/** Gives a function that is called with each item in order, and says whether it still fits on the page. */
export function pageFits<T>(limits: PageLimits<T>): (item: T) => boolean {
  const { maxItems = Infinity, maxLength = Infinity, lengthOf = jsonLength } = limits;
  let items = 0;
  let length = 0;

  return (item) => {
    items++;
    length += lengthOf(item);
    return items === 1 || (items <= maxItems && length <= maxLength);
  };
}

export function pageOf<T>(
  all: readonly T[],
  offset: number,
  limits: PageLimits<T> = DEFAULT_LIMITS,
): Paged<T> & { total: number } {
  const fits = pageFits(limits);
  const end = all.findIndex((item, index) => index >= offset && !fits(item));
  const nextOffset = end === -1 ? undefined : end;

  return { total: all.length, items: all.slice(offset, nextOffset), nextOffset };
}

/** The first page of `rest`, which is a list from `offset` on. `continues` says that the list goes on beyond `rest`. */
export function firstPage<T>(rest: readonly T[], offset: number, continues = false): Paged<T> {
  const { items } = pageOf(rest, 0);

  return { items, nextOffset: continues || items.length < rest.length ? offset + items.length : undefined };
}

/** Shortens a text to `length`, which includes the notice that says so. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;

  const notice = `… [cut from ${text.length} characters]`;
  return text.slice(0, Math.max(0, length - notice.length)).toWellFormed() + notice;
}
