import "./inbox.css";
import type { VNode } from "preact";
import type { InboxItem, NeedKind } from "../../../worker/contract.ts";
import { Markdown } from "../markdown/index.tsx";
import { Page } from "../shell/page.tsx";
import { ButtonLink, Empty, Icon, type IconName, ListCard, Time, type Tone } from "../ui/index.ts";
import { NeedActions } from "./actions.tsx";
import { DecideFinding } from "./decisions.tsx";
import { NOTIFICATIONS_PATH, placeOf, useInbox } from "./needs.ts";

const KINDS: Record<NeedKind, { heading: string; icon: IconName; tone: Tone }> = {
  confirmation: { heading: "To confirm", icon: "lock", tone: "accent" },
  "review-link": { heading: "To look at", icon: "eye", tone: "accent" },
  queue: { heading: "Merge queues", icon: "pause", tone: "amber" },
  "review-limit": { heading: "To decide", icon: "person", tone: "amber" },
  job: { heading: "Jobs that stopped", icon: "failed", tone: "red" },
  stall: { heading: "Stalled", icon: "alert", tone: "red" },
  review: { heading: "Reviews asked of you", icon: "review", tone: "blue" },
  turn: { heading: "Your turn", icon: "passed", tone: "green" },
};

function Findings({ item: { repo, number, findings } }: { item: InboxItem }): VNode | null {
  if (!repo || !number || !findings) return null;

  return (
    <ul class="need-findings">
      {findings.map(({ id, title, evidence, by }) => (
        <li key={id}>
          <div class="line-text">
            <bdi>{title}</bdi>
            <span class="muted">{by}</span>
            {evidence && <Markdown text={evidence} />}
          </div>
          <DecideFinding pull={{ repo, number }} finding={{ id, title }} />
        </li>
      ))}
    </ul>
  );
}

function Need({ item }: { item: InboxItem }): VNode {
  const { kind, title, what, why, since, path } = item;
  const { icon, tone } = KINDS[kind];
  const place = placeOf(item);

  return (
    <li class="need">
      <Icon name={icon} tone={tone} />
      <div class="line-text">
        <a class="pull-link" href={path} data-row>
          <strong>
            <bdi>{title ?? place}</bdi>
          </strong>
        </a>
        <span>{what}.</span>
        <span class="muted">
          {title && place && `${place} · `}
          {why} · <Time at={since} />
        </span>
      </div>
      <div class="actions">
        <NeedActions item={item} />
      </div>
      <Findings item={item} />
    </li>
  );
}

export function InboxPage(): VNode {
  const tools = (
    <a class="button" href={NOTIFICATIONS_PATH}>
      <Icon name="bell" />
      Notifications
    </a>
  );

  return (
    <Page title="Needs you" sheet="narrow" tools={tools} resource={useInbox()}>
      {({ items, total, unavailable }) => (
        <>
          {[...Map.groupBy(items, ({ kind }) => kind)].map(([kind, group]) => (
            <ListCard key={kind} title={KINDS[kind].heading} note={group.length}>
              {group.map((item) => (
                <Need key={item.id} item={item} />
              ))}
            </ListCard>
          ))}
          {total > items.length && (
            <p class="muted">{(total - items.length).toLocaleString()} more are shown once these are done.</p>
          )}
          {total === 0 && !unavailable && (
            <Empty icon="check" title="Nothing needs you">
              <p>Confirmations, reviews and work that has stalled appear here as soon as they are yours.</p>
              <ButtonLink label="Go to the board" href="/" />
            </Empty>
          )}
        </>
      )}
    </Page>
  );
}
