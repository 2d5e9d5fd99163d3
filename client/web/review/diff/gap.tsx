import type { VNode } from "preact";
import { messageOf } from "../../api.ts";
import { plural } from "../../format.ts";
import type { ContextRow, GapRow } from "../model/parts.ts";
import { type Review, useReview } from "../model/review.ts";
import { Code } from "./code-row.tsx";

/** Only a pull request has the rest of its files: an upload holds just the diff. */
export function Gap({ row }: { row: GapRow }): VNode {
  const review = useReview();
  const text = plural(row.skipped, "unchanged line");
  if (!review.view.content.headSha) return <span>{text}</span>;

  return (
    <button type="button" class="gap-button" onClick={() => showGap(review, row)}>
      Show {text}
    </button>
  );
}

export function showGap({ view, pen }: Review, gap: GapRow): void {
  view.openGap(gap).catch((error: unknown) => pen.say({ text: messageOf(error) }));
}

export function ContextLine({ row: { whole, index, oldNumber } }: { row: ContextRow }): VNode {
  const isSplit = useReview().view.layout.value === "split";
  const columns = isSplit ? [[oldNumber], [index + 1]] : [[oldNumber, index + 1]];

  return (
    <>
      {columns.map((numbers, column) => (
        <div key={column} class="half" data-change="outside" data-side="RIGHT">
          <span class="gutter">
            {numbers.map((number, position) => (
              <span key={position} data-number={number} />
            ))}
          </span>
          <Code file={whole} index={index} />
        </div>
      ))}
    </>
  );
}
