import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { focusDiff, useReview } from "../model/review.ts";

/** The browser's own search sees only the rows that are drawn, so this takes its place. */
export function FindBar(): VNode {
  const { view, cursor } = useReview();
  const field = useRef<HTMLInputElement>(null);
  const [{ text, position }, setSearch] = useState({ text: "", position: 0 });
  const matches = useMemo(() => cursor.find(text), [cursor, text, view.layout.value]);
  const match = matches[position];

  useLayoutEffect(() => field.current?.focus(), []);
  useLayoutEffect(() => {
    if (!match) return;

    view.fold(match.part, false);
    cursor.place(match.key, { align: "center" });
  }, [view, cursor, match]);

  const onKeyDown = ({ key, shiftKey }: KeyboardEvent): void => {
    const next = (position + (shiftKey ? -1 : 1) + matches.length) % matches.length;
    if (key === "Enter" && match) setSearch({ text, position: next });
    if (key !== "Escape") return;

    view.isFinding.value = false;
    focusDiff();
  };

  return (
    <div class="find-bar">
      <input
        ref={field}
        class="input"
        aria-label="Find in the code"
        placeholder="Find in the code"
        value={text}
        onInput={({ currentTarget }) => setSearch({ text: currentTarget.value, position: 0 })}
        onKeyDown={onKeyDown}
      />
      <output class="muted">{match ? `${position + 1} of ${matches.length}` : text && "No match"}</output>
    </div>
  );
}
