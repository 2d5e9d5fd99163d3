import type { VNode } from "preact";
import { Empty } from "../ui/empty.tsx";

/** A page that is still loading, or with `failure`, one that did not. */
export function Unavailable({ title, failure }: { title: string; failure?: string }): VNode {
  return (
    <main aria-busy={!failure}>
      {failure ? (
        <Empty icon="lock" title={title}>
          <p role="alert">{failure}</p>
        </Empty>
      ) : (
        <p class="review-loading muted">Loading…</p>
      )}
    </main>
  );
}
