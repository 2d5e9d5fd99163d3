import { diffWordsWithSpace } from "diff";
import type { VNode } from "preact";
import type { Passage } from "../../../../worker/contract.ts";
import { plain, prose } from "../plain.tsx";

/** Texts that differ by more words than this are shown side by side, unmarked. */
const MAX_EDITS = 500;

export function PassageView({ passage: { label, text, original = text } }: { passage: Passage }): VNode {
  return (
    <section class="passage">
      <h2>{plain(label)}</h2>
      {original === text ? <p>{prose(text)}</p> : <Comparison original={original} text={text} />}
    </section>
  );
}

function Comparison({ original, text }: { original: string; text: string }): VNode {
  const pieces = diffWordsWithSpace(original, text, { maxEditLength: MAX_EDITS });
  const before = pieces?.map(
    ({ added, removed, value }) => !added && (removed ? <del>{plain(value)}</del> : plain(value)),
  );
  const after = pieces?.map(
    ({ added, removed, value }) => !removed && (added ? <ins>{plain(value)}</ins> : plain(value)),
  );

  return (
    <div class="comparison">
      <div>
        <h3>You wrote</h3>
        <p>{original ? (before ?? plain(original)) : <em class="muted">Nothing: your agent added this.</em>}</p>
      </div>
      <div>
        <h3>Will be posted</h3>
        <p>{text ? (after ?? plain(text)) : <em class="muted">Nothing: your agent left this out.</em>}</p>
      </div>
    </div>
  );
}
