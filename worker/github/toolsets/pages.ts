import { firstPage, type Paged } from "../../rules/paging.ts";
import type { Listing, Paging } from "../client.ts";

const PAGE_SIZE = 50;

/** The page of a REST list that starts at `offset`, in one request. */
export async function pageAt<T>(offset: number, read: (page: Paging) => Promise<Listing<T>>): Promise<Paged<T>> {
  const { items, headers } = await read({ page: Math.floor(offset / PAGE_SIZE) + 1, per_page: PAGE_SIZE });
  const rest = items.slice(offset % PAGE_SIZE);

  return firstPage(rest, offset, rest.length > 0 && headers.link?.includes('rel="next"'));
}
