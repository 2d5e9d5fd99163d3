import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Note, OwnVerdict } from "../../../../worker/contract.ts";
import { plural } from "../../format.ts";
import { Dialog, useAttempt } from "../../ui/dialog.tsx";
import { ErrorNotice } from "../../ui/status.tsx";
import { narrowScreen } from "../model/diff-view.ts";
import type { FinishRequest } from "../model/launch.ts";
import { LONGEST_TEXT } from "../model/note-actions.ts";
import { useReview } from "../model/review.ts";
import { NoteText } from "../notes.tsx";
import { Dismiss, Switch } from "./controls.tsx";

const SUMMARY = "summary";

const VERDICTS: { value: OwnVerdict; label: string }[] = [
  { value: "comment", label: "Comment" },
  { value: "approve", label: "Approve" },
  { value: "request_changes", label: "Request changes" },
];

type Button = (way: FinishRequest, label: string, look?: string) => VNode;

/** Shows every word that will be sent, and where it will go. */
export function FinishDialog(): VNode {
  const { launch, view } = useReview();
  const { pull } = launch.facts.value ?? {};
  const [to, setTo] = useState(pull && !pull.isOwn ? "github" : "agent");
  const { busy, error, run } = useAttempt();

  const close = (): void => view.showDialog(undefined);
  // The second click of a double click would land on whatever the first had put there.
  const button: Button = (way, label, look = "") => (
    <button
      type="button"
      class={`button ${look}`}
      disabled={busy}
      onClick={({ detail }) => detail < 2 && run(() => launch.finish(way).then(close))}
    >
      {label}
    </button>
  );

  const unseen = new Set(view.parts.filter(({ id }) => !view.seen.value.has(id)).map(({ file }) => file)).size;
  const remarks = (
    <>
      {unseen > 0 && view.seen.value.size > 0 && <p class="muted">{plural(unseen, "file")} not marked as seen.</p>}
      {error && <ErrorNotice>{error}</ErrorNotice>}
    </>
  );
  const destinations = [
    { value: "agent", label: "Send to your agent" },
    { value: "github", label: "Post on GitHub" },
  ];

  return (
    <Dialog title="Finish your review" onClose={close}>
      <Dismiss onClose={close} />
      {pull && <Switch label="Where it goes" choices={destinations} value={to} onChange={setTo} />}
      {to === "agent" ? <ToAgent button={button}>{remarks}</ToAgent> : <ToGitHub button={button}>{remarks}</ToGitHub>}
    </Dialog>
  );
}

function ToAgent({ button, children }: { button: Button; children: ComponentChildren }): VNode {
  const { draft, facts } = useReview().launch;
  const notes = draft.notes.value;
  const questions = notes.filter(({ kind }) => kind === "DISCUSS").length;

  return (
    <>
      {notes.length === 0 ? (
        <p class="muted">You have no notes, so your agent is told that you approve.</p>
      ) : (
        <NoteList notes={notes} />
      )}
      <label class="field">
        <span>Anything to do next?</span>
        <textarea
          autofocus={!narrowScreen.matches}
          class="input"
          placeholder="Optional, such as: then open the pull request"
          maxLength={LONGEST_TEXT}
          value={draft.message.value}
          onInput={({ currentTarget }) => draft.put({ type: "message", id: "next", text: currentTarget.value })}
        />
      </label>
      {children}
      <footer>
        <Close button={button} />
        {facts.value?.pull && questions > 0 && button({ how: "discuss" }, "Discuss first")}
        {button({ how: "sent" }, notes.length === 0 ? "Approve" : `Send ${plural(notes.length, "note")}`, "primary")}
      </footer>
    </>
  );
}

/** Closing sends none of the notes, and cannot be taken back, so with notes it takes a second press. */
function Close({ button }: { button: Button }): VNode {
  const written = useReview().launch.draft.notes.value.filter(({ prefilled }) => !prefilled).length;
  const [isAsked, setAsked] = useState(false);
  const label = "Close without a verdict";

  if (written === 0) return button({ how: "closed" }, label, "quiet");
  if (isAsked) return button({ how: "closed" }, `Discard ${plural(written, "note")} and close`, "danger");

  return (
    <button type="button" class="button quiet" onClick={() => setAsked(true)}>
      {label}
    </button>
  );
}

function ToGitHub({ button, children }: { button: Button; children: ComponentChildren }): VNode {
  const { launch, noteActions } = useReview();
  const [verdict, setVerdict] = useState<OwnVerdict>("comment");
  const summary: Note = noteActions.find(SUMMARY) ?? { type: "note", id: SUMMARY, kind: "COMMENT", body: "" };
  const posted = launch.draft.notes.value.filter(({ kind }) => kind !== "DISCUSS");
  const questions = launch.draft.notes.value.length - posted.length;

  return (
    <>
      <fieldset class="verdicts">
        <legend class="visually-hidden">Verdict</legend>
        {VERDICTS.map(({ value, label }) => (
          <label key={value} class="choice">
            <input type="radio" name="verdict" checked={value === verdict} onChange={() => setVerdict(value)} />
            {label}
          </label>
        ))}
      </fieldset>
      <textarea
        autofocus={!narrowScreen.matches}
        class="input"
        aria-label="Summary"
        placeholder="Summary"
        maxLength={LONGEST_TEXT}
        value={summary.body}
        onInput={({ currentTarget }) => noteActions.change(summary, { kind: "COMMENT", body: currentTarget.value })}
      />
      <NoteList notes={posted.filter(({ id }) => id !== SUMMARY)} />

      {questions > 0 && <p class="muted">{plural(questions, "Discuss note")} will go only to your agent.</p>}
      {launch.facts.value?.pull?.isOwn && verdict !== "comment" && (
        <p class="muted">GitHub takes no verdict from the author, so this is posted as a comment that states it.</p>
      )}
      {children}
      <footer>
        {questions > 0 && button({ how: "discuss" }, "Discuss first")}
        {posted.length > 0 && button({ how: "polish", verdict }, "Polish the wording")}
        {button({ how: "posted", verdict }, "Post review", "primary")}
      </footer>
    </>
  );
}

function NoteList({ notes }: { notes: Note[] }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
    <div class="note-list" tabIndex={0} hidden={notes.length === 0}>
      {notes.map((note) => (
        <NoteText key={note.id} note={note} withPath />
      ))}
    </div>
  );
}
