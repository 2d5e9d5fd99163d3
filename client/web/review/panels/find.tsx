import { computed } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { IconButton } from "../../ui/index.ts";
import type { Direction } from "../model/cursor.ts";
import { focusDiff, useReview } from "../model/review.ts";

/** The browser's own search sees only the rows that are drawn, so this takes its place. */
export function FindBar(): VNode {
  const { view, cursor } = useReview();
  const field = useRef<HTMLInputElement>(null);
  const [search, setSearch] = useState({ text: "", position: 0 });
  const { text, position } = search;
  const matches = useMemo(() => computed(() => cursor.find(text)), [cursor, text]).value;
  const match = matches[position] ?? matches[0];

  useLayoutEffect(() => field.current?.focus(), []);
  // Only a search or a step moves the list, and not a change in the rows under it.
  useLayoutEffect(() => {
    if (!match) return;

    view.fold(match.part, false);
    cursor.place(match.key, { align: "center" });
  }, [search]);

  const step = (direction: Direction): void => {
    if (match) setSearch({ text, position: (matches.indexOf(match) + direction + matches.length) % matches.length });
  };
  const close = (): void => {
    view.isFinding.value = false;
    focusDiff();
  };

  return (
    <search class="find-bar" onKeyDown={({ key }) => key === "Escape" && close()}>
      <input
        ref={field}
        class="input"
        aria-label="Find in the code"
        placeholder="Find in the code"
        value={text}
        onInput={({ currentTarget }) => setSearch({ text: currentTarget.value, position: 0 })}
        onKeyDown={({ key, shiftKey }) => key === "Enter" && step(shiftKey ? -1 : 1)}
      />
      <output class="muted">{match ? `${matches.indexOf(match) + 1} of ${matches.length}` : text && "No match"}</output>
      <IconButton icon="up" label="Previous match" onClick={() => step(-1)} />
      <IconButton icon="down" label="Next match" onClick={() => step(1)} />
      <IconButton icon="close" label="Close" onClick={close} />
    </search>
  );
}
