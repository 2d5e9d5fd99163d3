import "./notifications.css";
import type { VNode } from "preact";
import type { ChannelList, ChannelListing } from "../../../worker/contract.ts";
import { INBOX_PATH } from "../inbox/needs.ts";
import { type Resource, useResource } from "../resource.ts";
import { Page, Sheet } from "../shell/page.tsx";
import { Card, Line, Lines } from "../ui/card.tsx";
import { useAttempt } from "../ui/dialog.tsx";
import { Icon } from "../ui/icon.tsx";
import { NewChannel } from "./channel-form.tsx";
import { ChannelLine } from "./channel-line.tsx";
import { desktopIsOn, turnDesktopOff, turnDesktopOn } from "./desktop.ts";

function useChannels(): Resource<ChannelList> {
  return useResource<ChannelList>("/api/channels", { affectedBy: () => false });
}

function linesOf(channels: ChannelListing[]): VNode[] {
  return channels.map((channel) => <ChannelLine key={`${channel.repo} ${channel.name}`} channel={channel} />);
}

function Desktop(): VNode {
  const attempt = useAttempt();
  const isOn = desktopIsOn.value;

  const toggle = (
    <button type="button" class="button" onClick={() => (isOn ? turnDesktopOff() : attempt.run(turnDesktopOn))}>
      {isOn ? "Turn off" : "Turn on"}
    </button>
  );

  return (
    <Card title="This browser">
      <ul class="lines">
        <Line icon="bell" tone={isOn ? "green" : "neutral"} aside={toggle}>
          <strong>Desktop notifications are {isOn ? "on" : "off"}</strong>
          <span class="muted">They show while a tab of this dashboard is open, even a hidden one.</span>
          <span role="status">{attempt.error}</span>
        </Line>
      </ul>
    </Card>
  );
}

export function NotificationsPage(): VNode {
  const parent = (
    <a class="crumb" href={INBOX_PATH}>
      Needs you
      <Icon name="right" />
    </a>
  );

  return (
    <Page title="Notifications" parent={parent} resource={useChannels()}>
      {({ channels }) => (
        <Sheet narrow>
          <Card title="Your channels" aside={<NewChannel />}>
            <Lines empty="Get one line in Slack, Discord, Teams or a webhook when the turn passes to you.">
              {linesOf(channels.filter(({ repo }) => !repo))}
            </Lines>
          </Card>
          <Card title="Repositories' channels">
            <Lines empty="A maintainer can add a channel that hears of all that needs a person in a repository.">
              {linesOf(channels.filter(({ repo }) => repo))}
            </Lines>
          </Card>
          <Desktop />
        </Sheet>
      )}
    </Page>
  );
}

/** For Health. */
export function FailingChannels(): VNode | null {
  const failing = useChannels().data?.channels.filter(({ state }) => state === "failing" || state === "stopped") ?? [];
  if (failing.length === 0) return null;

  return (
    <Card title="Channels that fail">
      <ul class="lines">{linesOf(failing)}</ul>
    </Card>
  );
}
