import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { ReviewContent } from "../../../../worker/contract.ts";
import { Cursor } from "./cursor.ts";
import type { Launch } from "./launch.ts";
import { Pen } from "./pen.ts";
import { pinKey } from "./rows.ts";
import { View } from "./view.ts";

/** Everything that the parts of the screen share. */
export interface Review {
  launch: Launch;
  view: View;
  cursor: Cursor;
  pen: Pen;
}

export const ReviewContext = createContext<Review | undefined>(undefined);

export function beginReview(launch: Launch, content: ReviewContent): Review {
  const view = new View(launch, content);
  const cursor = new Cursor(view);
  if (content.focus) cursor.toLines(content.focus.path, content.focus.start, content.focus.end);

  const note = launch.editing.peek();
  if (note !== undefined) cursor.place(pinKey({ note }), { align: "center" });

  return { launch, view, cursor, pen: new Pen(view, cursor) };
}

export function useReview(): Review {
  const review = useContext(ReviewContext);
  if (!review) throw new Error("This component belongs inside the review screen.");

  return review;
}
