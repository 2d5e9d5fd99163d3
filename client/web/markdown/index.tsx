import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useMemo, useReducer } from "preact/hooks";

type Renderer = typeof import("./render.tsx");

/** The parser and its styles are fetched when the first text is shown. */
const renderer = signal<Renderer | "loading" | "unavailable">("loading", {
  watched() {
    import("./render.tsx").then(
      (loaded) => (renderer.value = loaded),
      () => (renderer.value = "unavailable"),
    );
  },
});

/** How the server ends a body that it has cut. The cut can leave a comment or a fold open, which would hide this. */
const CUT_NOTICE = /\n\[(\d+ more characters on GitHub)\]$/;

const SLICE_MS = 50;
let sliceEnd: number | undefined;

/** Rendering stops after a slice of time, so that a page with many heavy texts still answers the person. */
function hasTime(): boolean {
  if (sliceEnd === undefined) {
    sliceEnd = performance.now() + SLICE_MS;
    setTimeout(() => (sliceEnd = undefined));
  }

  return performance.now() < sliceEnd;
}

interface Props {
  text: string;
  /** Where the text is on GitHub. Without it, a relative link is not a link. */
  url?: string;
}

/** GitHub's Markdown. It can hide a part of its text, so it must not show what a person is about to post or confirm. */
export function Markdown({ text, url }: Props): VNode {
  const loaded = renderer.value;
  const [attempt, retry] = useReducer<number, void>((count) => count + 1, 0);

  const content = useMemo(() => {
    if (loaded === "loading") return undefined;
    if (!hasTime()) return void setTimeout(() => retry());

    const [body = "", notice] = text.split(CUT_NOTICE);
    const rendered = loaded === "unavailable" ? undefined : loaded.render(body, url);

    return (
      <>
        {rendered ?? <p class="as-written">{body}</p>}
        {notice && <p class="muted">{notice}</p>}
      </>
    );
  }, [loaded, text, url, attempt]);

  return <div class="markdown">{content}</div>;
}
