import { iso } from "../../core/time.ts";
import type { ChannelKind } from "./channel.ts";
import { type Line, linesOf, type Message } from "./message.ts";

const LINES_IN_CHAT = 10;
const ITEMS_IN_WEBHOOK = 200;

const SLACK_LENGTH = 4000;
const DISCORD_LENGTH = 2000;
const DISCORD_SUPPRESS_EMBEDS = 4;
/** Teams takes 28 KB, and may count two bytes for a character. */
const TEAMS_LENGTH = 13_000;

/** Renders as many needs as fit in `length`. One always does, since its parts are cut short. */
function fitting(message: Message, length: number, render: (lines: Line[]) => string): Line[] {
  let most = LINES_IN_CHAT;
  while (most > 1 && render(linesOf(message, most)).length > length) most--;

  return linesOf(message, most);
}

function plainText(lines: Line[]): string {
  return lines.map(({ label, text, url }) => `${label}${text} ${url}`).join("\n");
}

/** Slack shows the blocks, whose text it does not parse. `text` is for its notification, where `<` would begin a mention. */
function slack(message: Message): object {
  const escaped = (lines: Line[]): string =>
    plainText(lines).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

  const lines = fitting(message, SLACK_LENGTH, escaped);
  const sections = lines.map(({ label, url, text }) => ({
    type: "rich_text_section",
    elements: [
      { type: "link", url, text: label },
      { type: "text", text },
    ],
  }));

  return {
    text: escaped(lines),
    mrkdwn: false,
    unfurl_links: false,
    blocks: sections.map((section) => ({ type: "rich_text", elements: [section] })),
  };
}

/** A link's label is ours, and Discord would show a backslash in it. */
function discord(message: Message): object {
  const escaped = (text: string): string => text.replace(/[\\*_~`|<>[\]@#/]|:(?! )/g, "\\$&");
  const content = (lines: Line[]): string =>
    lines.map(({ label, url, text }) => `[${label}](<${url}>)${escaped(text)}`).join("\n");

  return {
    content: content(fitting(message, DISCORD_LENGTH, content)),
    allowed_mentions: { parse: [] },
    flags: DISCORD_SUPPRESS_EMBEDS,
  };
}

/** A text run takes no Markdown, and a card mentions only those whom it lists. Only `{{DATE(…)}}` would still be read. */
function teams(message: Message): object {
  const body = (lines: Line[]): object[] =>
    lines.map(({ label, url, text }) => ({
      type: "RichTextBlock",
      inlines: [
        { type: "TextRun", text: label, color: "Accent", selectAction: { type: "Action.OpenUrl", url } },
        { type: "TextRun", text: text.replace(/\{(?=\{)/g, "{\u200b") },
      ],
    }));

  const lines = fitting(message, TEAMS_LENGTH, (tried) => JSON.stringify(body(tried)));
  const content = { type: "AdaptiveCard", version: "1.2", body: body(lines), msteams: { width: "Full" } };
  return { type: "message", attachments: [{ contentType: "application/vnd.microsoft.card.adaptive", content }] };
}

function webhook(message: Message, now: number): object {
  const { type, needs, origin } = message;
  const items = needs.slice(0, ITEMS_IN_WEBHOOK).map(({ cause, kind, repo, number, title, what, ...need }) => ({
    id: cause,
    kind,
    repo: repo?.name,
    number,
    title,
    what,
    people: need.people.map(({ login, why }) => ({ login, why })),
    team: need.team,
    since: iso(need.since),
    url: origin + need.path,
  }));

  const text = plainText(linesOf(message, LINES_IN_CHAT));
  return { type, timestamp: iso(now), data: { text, total: needs.length, items } };
}

export const PAYLOADS: Record<ChannelKind, (message: Message, now: number) => object> = {
  slack,
  discord,
  teams,
  webhook,
};
