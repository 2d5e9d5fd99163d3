import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { createKeybindingsHandler } from "tinykeys";
import type { Note } from "../../../../worker/contract.ts";
import { focusDiff } from "../diff/focus.ts";
import { saysSomething } from "../model/draft.ts";
import { canModify, LONGEST_TEXT } from "../model/pen.ts";
import { useReview } from "../model/review.ts";
import { describePlace } from "../model/selection.ts";
import { touchScreen } from "../model/view.ts";
import { Switch } from "../panels/switch.tsx";
import { KINDS } from "./kinds.ts";

export function NoteEditor({ note }: { note: Note }): VNode {
  const { pen } = useReview();
  const form = useRef<HTMLFormElement>(null);
  const { id, kind, lines, body, replacement = "" } = note;
  const mayExtend = touchScreen.matches && lines !== undefined && !saysSomething(note);
  const kinds = Object.values(KINDS).filter((one) => one.value !== "MODIFY" || kind === "MODIFY" || canModify(note));

  useLayoutEffect(() => {
    const field = form.current?.querySelector("textarea");
    field?.focus({ preventScroll: true });
    field?.setSelectionRange(field.value.length, field.value.length);
  }, [kind]);

  const choose = (chosen: Note["kind"] | undefined): void => {
    if (chosen)
      pen.change(note, {
        kind: chosen,
        replacement: note.replacement ?? (chosen === "MODIFY" ? lines?.code : undefined),
      });
  };
  const done = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
    pen.putDown();
    focusDiff();
  };
  const chooseByKey = (event: KeyboardEvent): void => {
    event.preventDefault();
    choose(kinds[Number(event.code.at(-1)) - 1]?.value);
  };
  const onKeyDown = createKeybindingsHandler(
    { Escape: done, "$mod+Enter": done, "Alt+(Digit[1-3])": chooseByKey },
    { ignore: ({ isComposing }) => isComposing },
  );

  return (
    <form class="note note-editor" ref={form} aria-label="Note" onSubmit={done} onKeyDown={onKeyDown}>
      <header>
        <Switch<Note["kind"]> label="Kind" choices={kinds} value={kind} onChange={choose} />
        <span class="muted truncate">{describePlace(note)}</span>
      </header>

      {kind === "MODIFY" && (
        <textarea
          key={`${id} code`}
          class="input replacement"
          aria-label="Replacement"
          placeholder="Left empty, the lines are deleted"
          spellcheck={false}
          autocapitalize="off"
          autocorrect="off"
          maxLength={LONGEST_TEXT}
          value={replacement}
          onInput={({ currentTarget }) => pen.change(note, { replacement: currentTarget.value })}
        />
      )}
      <textarea
        key={id}
        class="input"
        aria-label="Text of the note"
        placeholder={KINDS[kind].prompt}
        maxLength={LONGEST_TEXT}
        value={body}
        onInput={({ currentTarget }) => pen.change(note, { body: currentTarget.value })}
      />

      <footer>
        <span class="muted">{mayExtend ? "Tap another line for a range" : "Saved as you type"}</span>
        <button type="button" class="button quiet" onClick={() => pen.delete(note)}>
          Delete
        </button>
        <button type="submit" class="button primary">
          Done
        </button>
      </footer>
    </form>
  );
}
