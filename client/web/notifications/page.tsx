import type { VNode } from "preact";
import type { ChannelList, ChannelListing } from "../../../worker/contract.ts";
import { INBOX_PATH } from "../inbox/needs.ts";
import { type Resource, useResource } from "../resource.ts";
import { Page } from "../shell/page.tsx";
import { Button, Line, ListCard, useAttempt } from "../ui/index.ts";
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
    <Button
      label={isOn ? "Turn off" : "Turn on"}
      onClick={() => (isOn ? turnDesktopOff() : attempt.run(turnDesktopOn))}
    />
  );

  return (
    <ListCard title="This browser">
      <Line icon="bell" tone={isOn ? "green" : "neutral"} aside={toggle}>
        <strong>Desktop notifications are {isOn ? "on" : "off"}</strong>
        <span class="muted">They show while a tab of this dashboard is open, even a hidden one.</span>
        <span role="status">{attempt.error}</span>
      </Line>
    </ListCard>
  );
}

export function NotificationsPage(): VNode {
  const parent = { label: "Needs you", href: INBOX_PATH };

  return (
    <Page title="Notifications" sheet="narrow" parent={parent} resource={useChannels()}>
      {({ channels }) => (
        <>
          <ListCard
            title="Your channels"
            aside={<NewChannel />}
            empty="Get one line in Slack, Discord, Teams or a webhook when the turn passes to you."
          >
            {linesOf(channels.filter(({ repo }) => !repo))}
          </ListCard>
          <ListCard
            title="Repositories' channels"
            empty="A maintainer can add a channel that hears of all that needs a person in a repository."
          >
            {linesOf(channels.filter(({ repo }) => repo))}
          </ListCard>
          <Desktop />
        </>
      )}
    </Page>
  );
}

/** For Health. */
export function FailingChannels(): VNode {
  const failing = useChannels().data?.channels.filter(({ state }) => state === "failing" || state === "stopped") ?? [];

  return <ListCard title="Channels that fail">{linesOf(failing)}</ListCard>;
}
