import type { VNode } from "preact";

export function Presence({ connected }: { connected: boolean }): VNode | null {
  if (!connected) return null;

  return (
    <span class="badge" data-tone="green" title="It has a socket or a wait open">
      Connected
    </span>
  );
}
