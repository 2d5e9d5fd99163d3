import type { VNode } from "preact";
import type { Note } from "../../../../worker/contract.ts";
import { useReview } from "../model/review.ts";
import { describePlace } from "../model/selection.ts";
import { plain, prose } from "../plain.tsx";
import { NoteEditor } from "./editor.tsx";
import { KINDS } from "./kinds.ts";

export function NoteCard({ id }: { id: string }): VNode | null {
  const { launch, pen } = useReview();
  const note = pen.find(id);
  const isOpen = launch.isOpen.value;

  if (!note) return null;
  if (isOpen && launch.editing.value === id) return <NoteEditor note={note} />;

  return (
    <NoteText note={note} withPath={note.outdated}>
      {isOpen && (
        <span class="note-tools">
          <button type="button" class="button quiet" onClick={() => pen.edit(id)}>
            Edit
          </button>
          <button type="button" class="button quiet" onClick={() => pen.delete(note)}>
            Delete
          </button>
        </span>
      )}
    </NoteText>
  );
}

export function NoteText({
  note,
  withPath,
  children,
}: {
  note: Note;
  withPath?: boolean;
  children?: VNode | false;
}): VNode {
  const { kind, path, lines, body, replacement, outdated, prefilled } = note;
  const { label, tone } = KINDS[kind];
  const replaces = kind === "MODIFY" && replacement !== undefined && replacement !== lines?.code;
  const place = describePlace(note);

  return (
    <article class="note" aria-label={`${label} on ${place}`}>
      <header>
        <span class="badge" data-tone={tone}>
          {label}
        </span>
        <span class="muted truncate">{withPath && path ? plain(lines ? `${path}, ${place}` : path) : place}</span>
        {prefilled && <span class="badge">from your agent</span>}
        {outdated && (
          <span class="badge" data-tone="amber">
            {lines ? "these lines are gone" : "this file is gone"}
          </span>
        )}
        {children}
      </header>

      {body.trim() && <p>{prose(body)}</p>}
      {(replaces || outdated) && lines?.code !== undefined && (
        <pre data-change={replaces ? "removed" : undefined}>{plain(lines.code)}</pre>
      )}
      {replaces && replacement !== "" && <pre data-change="added">{plain(replacement)}</pre>}
    </article>
  );
}
