import type { VNode } from "preact";
import { plural } from "../../format.ts";
import { Icon } from "../../ui/icon.tsx";
import { Badge } from "../../ui/status.tsx";
import type { Part } from "../model/parts.ts";
import { endingsOf } from "../model/parts.ts";
import { useReview } from "../model/review.ts";
import { headerKey } from "../model/rows.ts";
import { plain } from "../plain.tsx";

const TONES = { added: "green", removed: "red", renamed: "blue" } as const;

export function FileHeader({ part }: { part: Part }): VNode {
  const { launch, view, cursor, noteActions } = useReview();
  const { path, oldPath, status, mode } = part.file;
  const nameAt = path.lastIndexOf("/") + 1;
  const isFolded = view.isFolded(part);
  const pins = view.pinsByPart.value.get(part)?.length ?? 0;

  // Folding from the pinned header would otherwise leave the person far below the file.
  const stayHere = (): void => cursor.place(headerKey(part), { align: "auto" });

  return (
    <div class="file-header" data-folded={isFolded || undefined}>
      <button
        type="button"
        class="file-name"
        aria-expanded={!isFolded}
        title={path}
        onClick={() => {
          view.fold(part, !isFolded);
          stayHere();
        }}
      >
        <Icon name={isFolded ? "right" : "down"} />
        <span class="truncate muted">{plain(`${oldPath ? `${oldPath} → ` : ""}${path.slice(0, nameAt)}`)}</span>
        <strong class="truncate">{plain(path.slice(nameAt))}</strong>
      </button>

      <span class="file-facts">
        {status !== "modified" && status !== "unchanged" && <Badge tone={TONES[status]}>{status}</Badge>}
        {part.isTest && <Badge>test</Badge>}
        {mode && <Badge>{mode}</Badge>}
        {endingsOf(part.file) === "CRLF" && <Badge>CRLF</Badge>}
      </span>
      {isFolded && pins > 0 && <Badge tone="accent">{plural(pins, "note")}</Badge>}
      <Totals parts={[part]} />

      {launch.isOpen.value && (
        <button
          type="button"
          class="button quiet square"
          aria-label={`Note on ${path}`}
          title="Note on this file (f)"
          onClick={() => noteActions.addOnFile(part)}
        >
          <Icon name="pencil" />
        </button>
      )}
      <label class="seen-mark">
        <input
          type="checkbox"
          aria-label={`Seen ${path}`}
          checked={view.seen.value.has(part.id)}
          disabled={!launch.isOpen.value}
          onChange={({ currentTarget }) => {
            view.markSeen(part, currentTarget.checked);
            stayHere();
          }}
        />
        <span>Seen</span>
      </label>
    </div>
  );
}

export function Totals({ parts }: { parts: Part[] }): VNode {
  const added = parts.reduce((sum, part) => sum + part.added, 0);
  const removed = parts.reduce((sum, part) => sum + part.removed, 0);

  return (
    <span class="totals">
      {added > 0 && <span data-tone="green">+{added.toLocaleString()}</span>}
      {removed > 0 && <span data-tone="red">−{removed.toLocaleString()}</span>}
    </span>
  );
}
