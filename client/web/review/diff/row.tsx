import { useComputed } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import type { ShownFile } from "../../../../worker/contract.ts";
import { Markdown } from "../../markdown/index.tsx";
import { layoutOf } from "../model/parts.ts";
import { useReview } from "../model/review.ts";
import type { Row } from "../model/rows.ts";
import { NoteCard, ThreadCard } from "../notes.tsx";
import { plain } from "../plain.tsx";
import { CodeLine, ContextLine, Gap } from "./code-row.tsx";
import { FileHeader } from "./file-header.tsx";

interface Props {
  row: Row;
  index: number;
  top: number;
  measure(element: HTMLDivElement | null): void;
}

export function RowView({ row, index, top, measure }: Props): VNode {
  const { view, cursor } = useReview();
  const hasCursor = useComputed(() => view.rows.value[cursor.indexOf(cursor.key.value) ?? -1]?.key === row.key);
  const isSplit = row.part && layoutOf(row.part, view.layout.value) === "split";

  return (
    <div
      ref={measure}
      class="diff-row"
      style={{ top: `${top}px` }}
      data-index={index}
      data-key={row.key}
      data-type={row.type}
      data-split={isSplit || undefined}
      data-loose={!row.part || undefined}
      data-folded={(row.type === "end" && view.isFolded(row.part)) || undefined}
      data-side={isSplit && row.type === "pin" && row.pin.line ? row.pin.side : undefined}
      aria-current={hasCursor.value || undefined}
    >
      {contentOf(row)}
    </div>
  );
}

function contentOf(row: Row): ComponentChildren {
  switch (row.type) {
    case "code":
      return <CodeLine row={row} />;
    case "header":
      return <FileHeader part={row.part} />;
    case "step":
      return <StepHeader step={row.step} />;
    case "gap":
      return <Gap row={row} />;
    case "context":
      return <ContextLine row={row} />;
    case "blank":
      return whyBlank(row.part.file);
    case "pin":
      return row.pin.note === undefined ? <ThreadCard pin={row.pin} /> : <NoteCard id={row.pin.note} />;
    case "end":
      return null;
  }
}

function whyBlank({ binary, status, mode }: ShownFile): string {
  if (binary) return "A binary file, which cannot be shown.";
  if (status === "renamed") return "Renamed, with no line changed.";

  return mode ? "Only its mode changed." : "An empty file.";
}

function StepHeader({ step }: { step: number }): VNode {
  const { steps = [], plan } = useReview().view.content;
  const text = steps[step]?.text;
  const isExtra = !text && steps.some((other) => other.text);

  return (
    <div class="step-header">
      <h2>
        Step {step + 1} of {steps.length}
        {isExtra && <span class="step-aside"> · not in your agent's walk</span>}
      </h2>
      {text && <Markdown text={text} />}
      {steps[step]?.sections.length === 0 && (
        <p class="step-empty muted">
          This step names {plain(plan?.[step]?.files.join(", ") ?? "")}, where the change has nothing more to show.
        </p>
      )}
    </div>
  );
}
