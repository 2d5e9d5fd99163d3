// A server answers an older client with a sentence on how to update it. Each program shows that in its own way.

type Listener = (advice: string) => void;

let show: Listener | undefined;
let shown: string | undefined;

export function onUpdateAdvice(listener: Listener | undefined): void {
  show = listener;
  shown = undefined;
}

/** Passes it on once, though it comes with every answer. */
export function noteUpdateAdvice(advice: string | string[] | undefined): void {
  if (typeof advice !== "string" || advice === shown) return;

  shown = advice;
  show?.(advice);
}
