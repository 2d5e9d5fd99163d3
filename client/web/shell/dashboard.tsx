import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Route, Router } from "preact-iso";
import type { Health, Viewer } from "../../../worker/contract.ts";
import { ActivityPage } from "../activity/page.tsx";
import { AgentsPage } from "../agents/page.tsx";
import { BoardPage } from "../board/page.tsx";
import { ownerOf } from "../format.ts";
import { HealthPage } from "../health/page.tsx";
import { INBOX_PATH, InboxContext, NOTIFICATIONS_PATH, useFirstPage, useInboxUpdates } from "../inbox/needs.ts";
import { InboxPage } from "../inbox/page.tsx";
import { JobsPage } from "../jobs/page.tsx";
import { follow } from "../live.ts";
import { useDesktopNotifications } from "../notifications/desktop.ts";
import { NotificationsPage } from "../notifications/page.tsx";
import { PullPage } from "../pull/page.tsx";
import { QueuePage } from "../queue/page.tsx";
import { useResource } from "../resource.ts";
import { FullPageMessage } from "../ui/index.ts";
import { UpgradesPage } from "../upgrades/page.tsx";
import { HealthContext, ViewerContext } from "./context.ts";
import { useKeys } from "./navigation.ts";
import { Sidebar } from "./sidebar.tsx";

function useLiveUpdates(viewer: Viewer | undefined): void {
  const owners = [...new Set(viewer?.repos.map(({ name }) => ownerOf(name)))];

  useEffect(() => {
    const stop = new AbortController();
    for (const owner of owners) void follow(owner, stop.signal);

    return () => stop.abort();
  }, [owners.join()]);
}

export function Dashboard(): VNode | null {
  const { data: viewer, error } = useResource<Viewer>("/api/dashboard/viewer", { affectedBy: () => false });
  const health = useResource<Health>("/api/dashboard/health", { affectedBy: () => false });
  const inbox = useInboxUpdates();
  const isPageChosen = useFirstPage(inbox);
  useDesktopNotifications(inbox.data, viewer?.login);
  useLiveUpdates(viewer);
  useKeys();

  if (!viewer) return error ? <FullPageMessage title="The dashboard cannot be shown">{error}</FullPageMessage> : null;
  if (!isPageChosen) return null;

  return (
    <ViewerContext value={viewer}>
      <HealthContext value={health}>
        <InboxContext value={inbox}>
          <div class="shell">
            <Sidebar />
            <Router>
              <Route path="/pull/:owner/:name/:number" component={PullPage} />
              <Route path={INBOX_PATH} component={InboxPage} />
              <Route path={NOTIFICATIONS_PATH} component={NotificationsPage} />
              <Route path="/queue" component={QueuePage} />
              <Route path="/jobs" component={JobsPage} />
              <Route path="/upgrades" component={UpgradesPage} />
              <Route path="/activity" component={ActivityPage} />
              <Route path="/agents" component={AgentsPage} />
              <Route path="/status" component={HealthPage} />
              <Route default component={BoardPage} />
            </Router>
          </div>
        </InboxContext>
      </HealthContext>
    </ViewerContext>
  );
}
