import { z } from "zod";
import type { Bookmark, Reading } from "../core/snapshot.ts";
import { fetchCuttingBodies } from "./bodies.ts";
import { contexts, workflows } from "./checks.ts";
import type { GitHub } from "./client.ts";
import { FINGERPRINT, fingerprintSchema } from "./fingerprint.ts";
import { followPages, graphql, type List, type Page } from "./graphql.ts";
import { comments, commits, labels, requests, reviews, threadComments, threads } from "./lists.ts";

const LISTS: List<unknown>[] = [
  threads,
  contexts,
  workflows,
  comments,
  reviews,
  commits,
  labels,
  requests,
  threadComments,
];

/** GitHub limits how many requests are under way at once. Pages beyond these are read when their turn comes. */
const MOST_AHEAD = 20;

const aheadSchema = z.object({ pull: fingerprintSchema, node: z.unknown() });

type Look = Pick<Reading, "fingerprint" | "progress">;

/**
 * Follows the lists of one read of a pull request to their ends. The pages that the last read needed are asked for at
 * once, and each is used only where this read's own cursors lead to it.
 */
export class Pager {
  /** The pages that this read needed, beyond each list's first. */
  readonly bookmarks: Bookmark[] = [];
  /** The names of the lists that were not read whole. */
  readonly truncated = new Set<string>();
  readonly #github: GitHub;
  readonly #request = { fetch: fetchCuttingBodies() };
  readonly #ahead = new Map<string, Promise<z.infer<typeof aheadSchema> | undefined>>();

  constructor(github: GitHub, last?: Pick<Reading, "nodeId" | "bookmarks">) {
    this.#github = github;

    for (const bookmark of last?.bookmarks?.slice(0, MOST_AHEAD) ?? []) {
      const list = LISTS.find(({ key }) => key === bookmark.list);
      if (!list) continue;

      const query = `query PageAhead($pull: ID!, $id: ID!, $after: String) {
        pull: node(id: $pull) { ... on PullRequest { ${FINGERPRINT} } }
        ${list.later}
      }`;
      const reply = graphql(
        github,
        query,
        { pull: last?.nodeId, id: bookmark.id, after: bookmark.after },
        aheadSchema,
        this.#request,
      );

      // An old cursor may be refused. If the page is needed after all, it is asked for again.
      this.#ahead.set(
        keyOf(bookmark),
        reply.catch(() => undefined),
      );
    }
  }

  /** `look` is the fingerprint that came with the `first` page. */
  async follow<T>(list: List<T>, id: string, first: Page<T>, look: Look): Promise<T[]> {
    const read = (after?: string): Promise<Page<T>> =>
      graphql(
        this.#github,
        `query Page($id: ID!, $after: String) { ${list.later} }`,
        { id, after },
        list.laterSchema,
        this.#request,
      );

    const readOn = async (after?: string): Promise<Page<T>> => {
      if (!after) return first;

      const ahead = await this.#readAhead(list, { list: list.key, id, after }, look);
      return ahead?.total === first.total ? ahead : read(after);
    };

    let pages = await followPages(readOn, list.maxPages, list.isEnough);
    if (shrank(pages)) pages = await followPages(read, list.maxPages, list.isEnough);
    if (shrank(pages) || pages.at(-1)?.next) this.truncated.add(list.name);

    this.bookmarks.push(...pages.slice(0, -1).flatMap(({ next }) => (next ? { list: list.key, id, after: next } : [])));
    return pages.flatMap(({ nodes }) => nodes);
  }

  /** A page from before the snapshot's fingerprint could lack a change, which the sweep would then never find. */
  async #readAhead<T>(list: List<T>, bookmark: Bookmark, look: Look): Promise<Page<T> | undefined> {
    const reply = await this.#ahead.get(keyOf(bookmark));
    const current = reply?.pull.fingerprint === look.fingerprint && reply.pull.progress === look.progress;

    return current ? list.laterSchema.safeParse(reply).data : undefined;
  }
}

function keyOf({ list, id, after }: Bookmark): string {
  return `${list} ${id} ${after}`;
}

/** Some cursors count places, so when an item goes, another slips back onto a page that has been read. */
function shrank(pages: Page<unknown>[]): boolean {
  return pages.some(({ total }, index) => total < (pages[index - 1]?.total ?? 0));
}
