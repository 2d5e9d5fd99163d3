// A list that is asked for inside a larger query, and on its own for the pages after the first.
import { z } from "zod";
import type { Bookmark } from "../core/snapshot.ts";
import type { GitHub } from "./client.ts";
import { graphql } from "./graphql.ts";
import { followPages, PAGE_INFO, PAGE_SIZE, type Page, page } from "./paging.ts";

interface List<T> {
  name: string;
  key: string;
  maxPages: number;
  isEnough?(found: T[]): boolean;
  /** The selection, with its first page only. */
  first: string;
  schema: z.ZodType<Page<T>>;
  /** The selection of the page `$after` a cursor, on the node `$id`. */
  later: string;
  laterSchema: z.ZodType<Page<T>>;
}

type Definition<T> = Record<"name" | "on" | "field" | "fields", string> & {
  node: z.ZodType<T>;
  size?: number;
  maxPages?: number;
};

export function defineList<T>(definition: Definition<T>): List<T> {
  const { name, on, field, fields, node, size = PAGE_SIZE, maxPages = 20 } = definition;
  const schema = page(node);
  const selection = `{ ${PAGE_INFO} nodes { ${fields} } }`;

  return {
    name,
    key: `${on}.${field}`,
    maxPages,
    first: `${field}(first: ${size}) ${selection}`,
    schema,
    later: `node(id: $id) { ... on ${on} { list: ${field}(first: ${PAGE_SIZE}, after: $after) ${selection} } }`,
    laterSchema: z.object({ node: z.object({ list: schema }) }).transform((reply) => reply.node.list),
  };
}

interface Options {
  fetch?: typeof fetch;
  /** The reply with a page that was asked for earlier, if there is one. */
  readAhead?(bookmark: Bookmark): Promise<unknown>;
}

/** Follows the lists of one query from their first pages to their ends. */
export class ListReader {
  /** The pages that were needed, beyond each list's first. */
  readonly bookmarks: Bookmark[] = [];
  /** The names of the lists that were not read whole. */
  readonly truncated = new Set<string>();
  readonly #github: GitHub;
  readonly #options: Options;

  constructor(github: GitHub, options: Options = {}) {
    this.#github = github;
    this.#options = options;
  }

  /** `id` is the node that has the list. */
  async follow<T>(list: List<T>, id: string, first: Page<T>): Promise<T[]> {
    const { readAhead, ...request } = this.#options;
    const query = `query Page($id: ID!, $after: String) { ${list.later} }`;
    const read = (after?: string): Promise<Page<T>> =>
      graphql(this.#github, query, { id, after }, list.laterSchema, request);

    const readOn = async (after?: string): Promise<Page<T>> => {
      if (!after) return first;

      const ahead = list.laterSchema.safeParse(await readAhead?.({ list: list.key, id, after })).data;
      return ahead?.total === first.total ? ahead : read(after);
    };

    let pages = await followPages<Page<T>>(readOn, list);
    if (shrank(pages)) pages = await followPages<Page<T>>(read, list);
    if (shrank(pages) || pages.at(-1)?.next) this.truncated.add(list.name);

    this.bookmarks.push(...pages.slice(0, -1).flatMap(({ next }) => (next ? { list: list.key, id, after: next } : [])));
    return pages.flatMap(({ nodes }) => nodes);
  }
}

/** Some cursors count places, so when an item goes, another slips back onto a page that has been read. */
function shrank(pages: Page<unknown>[]): boolean {
  return pages.some(({ total }, index) => total < (pages[index - 1]?.total ?? 0));
}
