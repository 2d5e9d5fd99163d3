import type { Row } from "../../core/row.ts";
import {
  agentsOf,
  type BoardPull,
  type BoardState,
  boardPullOf,
  comparePlaces,
  type Entry,
  entryOf,
  type Place,
  STATES,
} from "./entry.ts";
import { type RowFilter, rowMatcher } from "./filter.ts";

export interface BoardQuery extends RowFilter {
  state?: BoardState | "stalled";
  cursor?: Place;
  limit: number;
  /** Takes the first few of each section, in place of a page. */
  perGroup?: number;
}

export type BoardCounts = Record<BoardState, { total: number; stalled: number }>;

/** A `BoardPull` as JSON. Text crosses from an object to the Worker many times faster than a structure does. */
interface Written {
  place: Place;
  json: string;
}

/** One installation's share of a page. */
export interface Slice {
  /** One more than the page holds, where there are that many. */
  entries: Written[];
  counts: BoardCounts;
  authors: string[];
  agents: string[];
}

export interface BoardPage<Pull = BoardPull> {
  pulls: Pull[];
  nextCursor: string | null;
  /** Of all that match the filters other than `state`. */
  counts: BoardCounts;
  /** What the `author` and `agent` filters can find. */
  authors: string[];
  agents: string[];
}

/** What the live socket sends: the pull requests that changed, as `owner/name#12`. */
export interface LiveMessage {
  changed: string[];
}

function noCounts(): BoardCounts {
  const none = (): BoardCounts[BoardState] => ({ total: 0, stalled: 0 });

  return { person: none(), author: none(), reviewer: none(), ci: none(), ready: none() };
}

function firstOf<T extends { place: Place }>(entries: T[], { limit, perGroup }: BoardQuery): T[] {
  const sorted = entries.toSorted((left, right) => comparePlaces(left.place, right.place));
  if (perGroup === undefined) return sorted.slice(0, limit + 1);

  const sections = Map.groupBy(sorted, ({ place: [section] }) => section);
  return [...sections.values()].flatMap((section) => section.slice(0, perGroup));
}

/** A row is replaced and never changed, and only its stall depends on the time. */
const written = new WeakMap<Row, { stall?: string; json: string }>();

function write(entry: Entry): Written {
  const { row, place, stall } = entry;
  const held = written.get(row);
  if (held && held.stall === stall?.code) return { place, json: held.json };

  const json = JSON.stringify(boardPullOf(entry));
  written.set(row, { stall: stall?.code, json });
  return { place, json };
}

function distinct(names: string[]): string[] {
  return [...new Set(names)].sort();
}

export function sliceOf(rows: Row[], query: BoardQuery, now: number): Slice {
  const matching = rows.filter(rowMatcher(query)).map((row) => entryOf(row, now));

  const counts = noCounts();
  for (const { state, stall } of matching) {
    counts[state].total++;
    if (stall) counts[state].stalled++;
  }

  const wanted = matching.filter(({ state, stall, place }) => {
    const inState = !query.state || query.state === state || (query.state === "stalled" && stall);
    return inState && (!query.cursor || comparePlaces(place, query.cursor) > 0);
  });

  return {
    entries: firstOf(wanted, query).map(write),
    counts,
    authors: distinct(rows.map(({ author }) => author.login)),
    agents: distinct(rows.flatMap(agentsOf)),
  };
}

export function pageOf(slices: Slice[], query: BoardQuery): BoardPage<string> {
  const entries = firstOf(
    slices.flatMap((slice) => slice.entries),
    query,
  );
  const shown = query.perGroup === undefined ? entries.slice(0, query.limit) : entries;
  const last = shown.length < entries.length ? shown.at(-1) : undefined;

  const counts = noCounts();
  for (const slice of slices) {
    for (const state of STATES) {
      counts[state].total += slice.counts[state].total;
      counts[state].stalled += slice.counts[state].stalled;
    }
  }

  return {
    pulls: shown.map(({ json }) => json),
    nextCursor: last?.place.join("_") ?? null,
    counts,
    authors: distinct(slices.flatMap((slice) => slice.authors)),
    agents: distinct(slices.flatMap((slice) => slice.agents)),
  };
}
