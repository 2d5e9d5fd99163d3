import { firstPage, type Paged } from "../core/paging.ts";
import type { Listing, Paging } from "./client.ts";

const PAGE_SIZE = 50;
const MAX_PAGES = 10;

/** The page of a REST list that starts at `offset`, in one request. */
export async function pageAt<T>(offset: number, read: (page: Paging) => Promise<Listing<T>>): Promise<Paged<T>> {
  const { items, headers } = await read({ page: Math.floor(offset / PAGE_SIZE) + 1, per_page: PAGE_SIZE });
  const rest = items.slice(offset % PAGE_SIZE);

  return firstPage(rest, offset, rest.length > 0 && headers.link?.includes('rel="next"'));
}

/** The first thousand of a list that gives its length, in two trips at most. */
export async function countedList<T>(read: (page: Paging) => Promise<{ items: T[]; total: number }>): Promise<T[]> {
  const first = await read({ page: 1, per_page: 100 });
  const pages = Math.min(Math.ceil(first.total / 100), MAX_PAGES);
  const rest = Array.from({ length: pages - 1 }, (_, index) => read({ page: index + 2, per_page: 100 }));

  return [first, ...(await Promise.all(rest))].flatMap(({ items }) => items);
}
