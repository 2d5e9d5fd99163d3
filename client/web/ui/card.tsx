import { type ComponentChildren, toChildArray, type VNode } from "preact";
import { Icon, type IconName, type Tone } from "./icon.tsx";

interface Props {
  title: string;
  note?: ComponentChildren;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, note, aside, children }: Props): VNode {
  return (
    <section class="card" aria-label={title} tabIndex={-1}>
      <header>
        <h2>{title}</h2>
        <span class="card-note muted">{note}</span>
        {aside}
      </header>
      {children}
    </section>
  );
}

interface StatProps {
  label: string;
  note: ComponentChildren;
  children: ComponentChildren;
}

export function Stat({ label, note, children }: StatProps): VNode {
  return (
    <div class="stat">
      <dt>{label}</dt>
      <dd class="stat-value">{children}</dd>
      <dd class="stat-note muted">{note}</dd>
    </div>
  );
}

interface LineProps {
  icon: IconName;
  tone: Tone;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

/** One item of a card's list. */
export function Line({ icon, tone, aside, children }: LineProps): VNode {
  return (
    <li class="line">
      <Icon name={icon} tone={tone} />
      <div class="line-text">{children}</div>
      {aside}
    </li>
  );
}

/** A card that holds a list. When that has no item it says `empty`, and without `empty` it is left out. */
export function ListCard({ empty, children, ...card }: Props & { empty?: ComponentChildren }): VNode | null {
  const isEmpty = toChildArray(children).length === 0;
  if (isEmpty && !empty) return null;

  return <Card {...card}>{isEmpty ? <p class="card-empty">{empty}</p> : <ul class="lines">{children}</ul>}</Card>;
}
