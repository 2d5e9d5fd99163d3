import type { VNode } from "preact";
import type { InboxItem } from "../../../worker/contract.ts";
import { api } from "../api.ts";
import { Resume } from "../queue/controls.tsx";
import { Action, ButtonLink } from "../ui/index.ts";
import { HandOver, StallActions } from "./decisions.tsx";

function Decline({ id, title }: InboxItem): VNode {
  return (
    <Action
      label="Decline"
      look="danger"
      title="Decline this request?"
      run={() => api(`/api/confirmations/${id}/decline`, { method: "POST" })}
    >
      <p class="muted">
        <bdi>{title}</bdi>: nothing is done, and the agent is told.
      </p>
    </Action>
  );
}

function RetryJob({ repo, number, job }: InboxItem): VNode {
  return (
    <Action
      label="Try again"
      title="Try this job again?"
      confirm="Try now"
      run={() => api("/api/jobs/retry", { body: { pr: `${repo}#${number}`, id: job?.id } })}
    >
      <p class="muted">It gets its tries anew, and goes to the next runner that is free.</p>
    </Action>
  );
}

export function NeedActions({ item }: { item: InboxItem }): VNode | null {
  const { kind, repo = "", number = 0, path, url, stall, hasMonitor = false, queue } = item;

  switch (kind) {
    // A confirmation is given only on the page that shows all that it will do.
    case "confirmation":
      return (
        <>
          <Decline {...item} />
          <ButtonLink label="Read and confirm" look="primary" href={path} />
        </>
      );
    case "review-link":
      return <ButtonLink label="Open the review" look="primary" href={path} />;
    case "queue":
      return queue ? <Resume repo={repo} {...queue} /> : null;
    case "job":
      return (
        <>
          <RetryJob {...item} />
          {item.job && <HandOver pull={{ repo, number }} work={item.job.kind} />}
        </>
      );
    case "review-limit":
    case "stall":
      return stall ? <StallActions pull={{ repo, number }} stall={stall} hasMonitor={hasMonitor} /> : null;
    case "review":
      return <ButtonLink label="Review" href={`${url}/files`} external />;
    case "turn":
      return <ButtonLink label="Open" href={url} external />;
  }
}
