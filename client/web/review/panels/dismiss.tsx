import type { VNode } from "preact";
import { Icon } from "../../ui/icon.tsx";

/** A phone has no Escape key. */
export function Dismiss({ onClose }: { onClose(): void }): VNode {
  return (
    <button type="button" class="button quiet square dismiss" aria-label="Back to the code" onClick={onClose}>
      <Icon name="plus" />
    </button>
  );
}
