import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "./icon.tsx";

interface EmptyProps {
  icon: IconName;
  title: string;
  /** What to do next. */
  children: ComponentChildren;
}

export function Empty({ icon, title, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <span class="empty-mark">
        <Icon name={icon} />
      </span>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface FullPageProps {
  title: string;
  /** By default, to load the page again. */
  action?: { label: string; href: string };
  children: ComponentChildren;
}

/** Takes the whole window, when no view can be shown. */
export function FullPageMessage({
  title,
  action = { label: "Try again", href: location.href },
  children,
}: FullPageProps): VNode {
  return (
    <main class="empty full-page">
      <img src="/icon.svg" alt="" width="44" height="44" />
      <h1>{title}</h1>
      <p>{children}</p>
      <a class="button primary" href={action.href} target="_top">
        {action.label}
      </a>
    </main>
  );
}

/** A page that is still loading, or with `failure`, one that did not. */
export function Unavailable({ title, failure }: { title: string; failure?: string }): VNode {
  return (
    <main aria-busy={!failure}>
      {failure ? (
        <Empty icon="lock" title={title}>
          <p role="alert">{failure}</p>
        </Empty>
      ) : (
        <p class="loading">Loading…</p>
      )}
    </main>
  );
}
