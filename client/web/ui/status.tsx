import type { ComponentChildren, VNode } from "preact";
import { Icon, type Tone } from "./icon.tsx";

export function Badge({ tone, children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function Warning({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="notice" data-tone="amber">
      <Icon name="alert" />
      <span>{children}</span>
    </p>
  );
}

export function ErrorNotice({ children }: { children: string }): VNode {
  return (
    <p class="notice" data-tone="red" role="alert">
      {children}
    </p>
  );
}
