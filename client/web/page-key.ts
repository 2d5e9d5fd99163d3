const KEY = "pullwire-page-key";

/** What a local server needs beside its cookie, as headers or query parameters. A deployment stores none. */
export function pageKey(): Record<string, string> {
  const key = localStorage.getItem(KEY);

  return key ? { [KEY]: key } : {};
}
