import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName, type Tone } from "./icon.tsx";

interface Props {
  icon: IconName;
  tone: Tone;
  /** What the icon says, where the text does not. */
  label?: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

/** One item of a card's list. */
export function Line({ icon, tone, label, aside, children }: Props): VNode {
  return (
    <li class="line">
      <Icon name={icon} tone={tone} label={label} />
      <div class="line-text">{children}</div>
      {aside}
    </li>
  );
}

export function Lines({ empty, children }: { empty: ComponentChildren; children: VNode[] }): VNode {
  return children.length > 0 ? <ul class="lines">{children}</ul> : <p class="card-empty">{empty}</p>;
}
