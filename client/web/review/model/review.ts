import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { ReviewContent } from "../../../../worker/contract.ts";
import { Cursor } from "./cursor.ts";
import { DiffView } from "./diff-view.ts";
import type { Launch } from "./launch.ts";
import { NoteActions } from "./note-actions.ts";
import { pinKey } from "./rows.ts";

/** Everything that the parts of the screen share. */
export interface Review {
  launch: Launch;
  view: DiffView;
  cursor: Cursor;
  noteActions: NoteActions;
}

export const ReviewContext = createContext<Review | undefined>(undefined);

export function beginReview(launch: Launch, content: ReviewContent): Review {
  const view = new DiffView(launch, content);
  const cursor = new Cursor(view);
  if (content.focus) cursor.toLines(content.focus.path, content.focus.start, content.focus.end);

  const read = view.parts.find(({ file }) => file.path === launch.pathOnScreen);
  if (read) cursor.toPart(read);

  const note = launch.editing.peek();
  if (note !== undefined) cursor.place(pinKey({ note }), { align: "center" });

  return { launch, view, cursor, noteActions: new NoteActions(view, cursor) };
}

export function useReview(): Review {
  const review = useContext(ReviewContext);
  if (!review) throw new Error("This component belongs inside the review screen.");

  return review;
}

/** Hands the keyboard back to the code. */
export function focusDiff(): void {
  document.querySelector<HTMLElement>(".diff")?.focus({ preventScroll: true });
}
