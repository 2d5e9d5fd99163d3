import { codeSpan, withoutOpenSpan } from "../../core/markdown.ts";
import { clip } from "../../core/paging.ts";
import type { LineComment } from "./change.ts";

/** GitHub's 65,536 characters, less room for the hidden id. */
const BODY_LIMIT = 65_000;
const BREAK = "\n\n";

function shorten(paragraph: string, length: number): string {
  const clipped = clip(paragraph, length);
  if (clipped === paragraph) return paragraph;

  const noticeAt = clipped.lastIndexOf("…");
  return withoutOpenSpan(clipped.slice(0, noticeAt)) + clipped.slice(noticeAt);
}

/** Joins paragraphs into a body that GitHub takes. The longest give way, so that none crowds out another. */
export function fitBody(paragraphs: string[]): string {
  const lengths = paragraphs.map(({ length }) => length).sort((left, right) => left - right);
  let room = BODY_LIMIT - BREAK.length * paragraphs.length;
  let share = room;

  for (const [index, length] of lengths.entries()) {
    share = Math.floor(room / (lengths.length - index));
    if (length > share) break;
    room -= length;
  }

  return clip(paragraphs.map((paragraph) => shorten(paragraph, share)).join(BREAK), BODY_LIMIT);
}

export function placeOf({ path, line, startLine, side }: Omit<LineComment, "body">): string {
  const lines = [...new Set([startLine, line])].filter(Boolean).join("-");

  return codeSpan(lines ? `${path}:${lines}` : path) + (side === "LEFT" ? " (before the change)" : "");
}

/** A review's body, followed by the comments that could not be put on their lines. */
export function reviewBody(paragraphs: string[], outside: LineComment[]): string {
  const moved = outside.map((comment) => `${placeOf(comment)}${BREAK}${comment.body}`);
  const heading = moved.length > 0 ? "#### Comments outside the diff" : "";

  return fitBody([...paragraphs, heading, ...moved].filter(Boolean));
}
