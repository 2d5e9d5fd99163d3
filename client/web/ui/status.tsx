import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName, type Tone } from "./icon.tsx";

interface BadgeProps {
  tone?: Tone;
  /** Shown on hover. */
  hint?: string;
  children: ComponentChildren;
}

export function Badge({ tone, hint, children }: BadgeProps): VNode {
  return (
    <span class="badge" data-tone={tone} title={hint}>
      {children}
    </span>
  );
}

interface NoticeProps {
  tone?: Tone;
  icon?: IconName;
  role?: "alert" | "status";
  children: ComponentChildren;
}

/** By default, a warning. */
export function Notice({ tone = "amber", icon = "alert", role, children }: NoticeProps): VNode {
  return (
    <p class="notice" data-tone={tone} role={role}>
      <Icon name={icon} />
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
