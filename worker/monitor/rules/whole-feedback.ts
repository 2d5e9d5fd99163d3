// A snapshot keeps only the start of a long comment. An agent is held to all of it, so feedback shows it whole.
import { wholeLength } from "../../core/cut-text.ts";
import { entryKey } from "../../core/feedback.ts";
import { type Entry, entriesOf, type Snapshot } from "../../core/snapshot.ts";
import type { FeedbackPage } from "./feedback-page.ts";

/** Whole bodies end a page before this much text, unless it would be empty. */
const WHOLE_LENGTH = 30_000;

/** The entries of a page's `keys`, as far as their whole bodies fit on it. */
export function entriesThatFit(pull: Snapshot, keys: string[]): Entry[] {
  const byKey = new Map(entriesOf(pull).map((entry) => [entryKey(entry), entry]));
  let length = 0;

  return keys
    .flatMap((key) => byKey.get(key) ?? [])
    .filter(({ body }, index) => {
      length += wholeLength(body);
      return index === 0 || length <= WHOLE_LENGTH;
    });
}

/** The page from `offset`, with only as many items as there are `bodies`, and a word on what the snapshot lacks. */
export function withBodies(page: FeedbackPage, offset: number, bodies: string[], pull: Snapshot): FeedbackPage {
  const items = page.items
    .slice(0, bodies.length)
    .map((item, index) => ({ ...item, untrusted: { ...item.untrusted, body: bodies[index] ?? item.untrusted.body } }));

  const left = page.items.length - items.length + (page.omitted?.items ?? 0);
  const omitted = left > 0 ? { items: left, nextOffset: offset + items.length } : undefined;

  const unread = pull.truncated.find((name) => /comments|reviews|threads/.test(name));
  const warning = unread && `It has more ${unread} than can be read. The rest are at ${pull.url}. Of those read:`;
  return { ...page, items, omitted, note: warning ? `${warning} ${page.note}` : page.note };
}
