import type { ComponentChildren, VNode } from "preact";

interface Props {
  title: string;
  /** By default, to load the page again. */
  action?: { label: string; href: string };
  children: ComponentChildren;
}

/** Takes the whole window, when no view can be shown. */
export function Interruption({ title, action = { label: "Try again", href: location.href }, children }: Props): VNode {
  return (
    <main class="empty interruption">
      <img src="/icon.svg" alt="" width="44" height="44" />
      <h1>{title}</h1>
      <p>{children}</p>
      <a class="button primary" href={action.href} target="_top">
        {action.label}
      </a>
    </main>
  );
}
