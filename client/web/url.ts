import { signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { useLocation } from "preact-iso";

type Parameters = Record<string, string | number | null | undefined>;

export function withQuery(path: string, parameters: Parameters): string {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));

  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function pullPath({ repo, number }: { repo: string; number: number }): string {
  return `/pull/${repo}/${number}`;
}

export function queuePath(repo?: string): string {
  return withQuery("/queue", { repo });
}

interface UrlState {
  query: Partial<Record<string, string>>;
  /** This page with some parameters changed. A cursor belongs to the filters that gave it, so it is dropped. */
  linkTo(changes: Parameters): string;
  change(changes: Parameters, options?: { replace: boolean }): void;
}

/** A page keeps its filters in the URL, so that they can be shared, reloaded and gone back to. */
export function useUrlState(): UrlState {
  const { path, query, route } = useLocation();
  const linkTo = (changes: Parameters): string => withQuery(path, { ...query, cursor: undefined, ...changes });

  return { query, linkTo, change: (changes, options) => route(linkTo(changes), options?.replace) };
}

interface Paging {
  /** For the API. */
  cursor?: string;
  previous?: string;
  next(cursor: string): string;
}

/** A cursor leads only forward, so the URL keeps those of the earlier pages too. */
export function usePaging(): Paging {
  const { query, linkTo } = useUrlState();
  const cursors = query.cursor ? query.cursor.split(",") : [];

  return {
    cursor: cursors.at(-1),
    previous: cursors.length > 0 ? linkTo({ cursor: cursors.slice(0, -1).join() }) : undefined,
    next: (cursor) => linkTo({ cursor: [...cursors, cursor].join() }),
  };
}

/** How many things need the viewer. */
export const titleCount = signal(0);

/** A hidden tab draws no frames, and so runs no effects in time. The signal changes the title without one. */
export function useTitle(title: string): void {
  useEffect(
    () =>
      titleCount.subscribe((count) => {
        document.title = `${count > 0 ? `(${count}) ` : ""}${title} · Pullwire`;
      }),
    [title],
  );
}
