import type { ComponentChildren, VNode } from "preact";
import { type SocketState, socketState } from "../live.ts";
import type { Resource } from "../resource.ts";
import { Empty } from "../ui/empty.tsx";
import { Icon, type Tone } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { useTitle } from "../url.ts";
import { Welcome } from "../welcome/welcome.tsx";
import { isBehind, useHealth } from "./context.ts";

const SOCKET_STATES: Record<SocketState | "behind", { label: string; tone: Tone }> = {
  connecting: { label: "Connecting", tone: "neutral" },
  live: { label: "Live", tone: "green" },
  behind: { label: "Behind GitHub", tone: "amber" },
  lost: { label: "Reconnecting", tone: "amber" },
};

interface Props<Data> {
  title: string;
  /** The end of the title, which a narrow screen never cuts. */
  number?: string;
  /** Shown before the title, as the way back. */
  parent?: VNode;
  tools?: ComponentChildren;
  /** Filters. They stay, and keep the focus, while what they ask for is loading or has failed. */
  bar?: ComponentChildren;
  resource: Resource<Data & { unavailable?: string[] }>;
  /** Controls that must be within reach when the data is not, as in an outage of GitHub's. */
  withoutData?: VNode;
  children(data: Data): ComponentChildren;
}

/** The frame of every view. It says when what it shows may be out of date. */
export function Page<Data>(props: Props<Data>): VNode {
  const { title, number = "", parent, tools, bar, resource, withoutData, children } = props;
  const { data, error, loadedAt } = resource;
  const health = useHealth();
  const behind = socketState.value === "live" && (health.error !== undefined || isBehind(health.data));
  const { label, tone } = SOCKET_STATES[behind ? "behind" : socketState.value];
  const problem = error ?? (socketState.value === "lost" ? "Live updates have stopped." : undefined);
  useTitle(title + number);

  return (
    <main class="page" id="content" tabIndex={-1}>
      <header class="page-header">
        {parent}
        <h1>
          <span class="truncate">{title}</span>
          {number}
        </h1>
        <div class="page-tools">{tools}</div>
        <span class="link-state" data-tone={tone} role="status">
          {label}
        </span>
      </header>

      <Welcome />

      {problem && loadedAt && (
        <p class="notice banner" data-tone="amber" role="alert">
          <Icon name="alert" />
          <span>
            {problem} This page was last updated <Time at={loadedAt} />.
          </span>
        </p>
      )}

      {data?.unavailable && (
        <p class="notice banner" data-tone="amber">
          <Icon name="alert" />
          <span>Pullwire could not load its data of {data.unavailable.join(", ")}, so this page leaves it out.</span>
        </p>
      )}

      {bar}
      {data !== undefined && children(data)}
      {data === undefined && error && withoutData}
      {data === undefined && error && (
        <Empty icon="alert" title="This cannot be shown">
          <p role="alert">{error}</p>
          <a class="button" href="/">
            Go to the board
          </a>
        </Empty>
      )}
      {data === undefined && !error && <p class="loading">Loading…</p>}
    </main>
  );
}

/** The scrolling body of a view that is made of cards. */
export function Sheet({ narrow, children }: { narrow?: boolean; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div class="page-body sheet" style={{ "--measure": narrow ? "860px" : "1120px" }} tabIndex={0}>
      {children}
    </div>
  );
}
