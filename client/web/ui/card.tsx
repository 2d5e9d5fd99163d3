import type { ComponentChildren, VNode } from "preact";

interface Props {
  title: string;
  note?: ComponentChildren;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, aside, children }: Props): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span class="card-note">{note}</span>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Stat({
  label,
  note,
  children,
}: {
  label: string;
  note: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <div class="stat">
      <dt>{label}</dt>
      <dd class="stat-value">{children}</dd>
      <dd class="stat-note">{note}</dd>
    </div>
  );
}
