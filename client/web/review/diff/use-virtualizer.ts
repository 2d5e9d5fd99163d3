import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import { useLayoutEffect, useReducer, useState } from "preact/hooks";

type Wiring = "observeElementRect" | "observeElementOffset" | "scrollToFn" | "onChange";
type Options = VirtualizerOptions<HTMLDivElement, HTMLDivElement>;

/** Binds TanStack's virtualizer to Preact, for which it has no binding of its own. */
export function useVirtualizer(given: Omit<Options, Wiring>): Virtualizer<HTMLDivElement, HTMLDivElement> {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const options: Options = {
    ...given,
    observeElementRect,
    observeElementOffset,
    scrollToFn: elementScroll,
    onChange: () => redraw(),
  };
  const [virtualizer] = useState(() => new Virtualizer(options));

  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), [virtualizer]);
  useLayoutEffect(() => virtualizer._willUpdate());

  return virtualizer;
}
