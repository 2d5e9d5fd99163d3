import { type DraftEdit, type DraftEntry, keyOf, type Note } from "./draft.ts";
import type { Launch } from "./launch.ts";

/** What one tab sends. `headSha` is the head that it showed. */
export interface TabEdits {
  headSha?: string;
  edits: DraftEdit[];
}

/** What to store for a tab's edits, given that other tabs and pushes may have come in between. */
export function resolveEdits(launch: Launch, draft: DraftEntry[], { headSha, edits }: TabEdits): DraftEdit[] {
  const byKey = new Map(draft.map((entry) => [keyOf(entry), entry]));
  const revision = launch.revision + 1;

  return edits.flatMap((edit, index): DraftEdit[] => {
    const { entry, removed, from } = edit;
    if (entry.type === "seen") return removed || headSha === launch.pull?.headSha ? [edit] : [];

    const stored = byKey.get(keyOf(entry));
    const placed = entry.type === "note" ? withPlace(entry, stored, headSha, launch.pull?.headSha) : entry;
    const own = { entry: { ...placed, savedBy: from && { tab: from.tab, revision } }, removed };
    if (!stored || !overwrites(edit, stored)) return [own];

    return [{ entry: { ...stored, id: `kept-${revision}-${index}` } }, own];
  });
}

/** Whether the edit would wipe out words that another tab saved, and this one has not seen. */
function overwrites({ entry, removed, from }: DraftEdit, stored: DraftEntry): boolean {
  if (stored.type === "seen" || !stored.savedBy || !from) return false;

  const isUnseen = stored.savedBy.tab !== from.tab && stored.savedBy.revision > from.revision;
  return isUnseen && (removed === true || wordsOf(stored) !== wordsOf(entry));
}

function wordsOf(entry: DraftEntry): string {
  if (entry.type === "note") return JSON.stringify([entry.kind, entry.body, entry.replacement]);

  return entry.type === "message" ? entry.text : "";
}

/** Only Pullwire moves a note. A new one from a tab that has not caught up is marked, since its lines may differ. */
function withPlace(note: Note, stored: DraftEntry | undefined, shown?: string, current?: string): Note {
  if (stored?.type === "note") {
    const { path, lines, headSha, outdated, unsure } = stored;
    return { ...note, path, lines, headSha, outdated, unsure };
  }

  const headSha = note.headSha ?? shown;
  return note.lines && !note.outdated && headSha !== current
    ? { ...note, headSha, outdated: true, unsure: true }
    : note;
}
