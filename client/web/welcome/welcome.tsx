import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useLocation } from "preact-iso";
import type { AgentListing } from "../../../worker/contract.ts";
import { INBOX_PATH } from "../inbox/needs.ts";
import { INBOX_CHANGED } from "../live.ts";
import { useResource } from "../resource.ts";
import { useViewer } from "../shell/context.ts";
import { Button, Icon } from "../ui/index.ts";
import { ConnectHost } from "./connect-host.tsx";

const FIRST_PAGES = ["/", INBOX_PATH];

/** Whether the viewer came without a working agent. The welcome then stays after their first one, to say so. */
const isNew = signal<boolean | undefined>(undefined);

const closedKey = (login: string): string => `pullwire-welcomed-${login}`;

/** Opens the first page for someone who has not connected an agent yet. */
export function Welcome(): VNode | null {
  const { path } = useLocation();
  const { login } = useViewer();
  if (!FIRST_PAGES.includes(path) || isNew.value === false || localStorage.getItem(closedKey(login))) return null;

  const close = (): void => {
    localStorage.setItem(closedKey(login), "yes");
    isNew.value = false;
  };

  return <Panel onClose={close} />;
}

function Panel({ onClose }: { onClose(): void }): VNode | null {
  const affectedBy = (changed: string[]): boolean => changed.includes(INBOX_CHANGED);
  const { data } = useResource<{ agents: AgentListing[] }>("/api/tokens", { affectedBy });
  const working = data?.agents.find(({ usedAt }) => usedAt);

  useLayoutEffect(() => {
    if (data) isNew.value ??= !working;
  }, [data]);

  if (!isNew.value) return null;

  return (
    <section class="welcome" aria-label="Connect your coding agent">
      <header>
        <h2>Connect your coding agent</h2>
        <Button label={working ? "Done" : "Not now"} look="quiet" onClick={onClose} />
      </header>

      {!working && <ConnectHost />}

      <p class="welcome-state" data-tone={working ? "green" : "neutral"} aria-live="polite">
        <Icon name={working ? "passed" : "pending"} />
        {working
          ? `${working.agent} has signed in. Start it in a checkout, and ask it to “monitor this pull request”.`
          : "Waiting for your agent to sign in."}
      </p>
    </section>
  );
}
