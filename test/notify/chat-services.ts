import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import { z } from "zod";
import type { ChannelKind } from "../../worker/contract.ts";

/** What a service makes of a request: an error, or what its readers see and whom it pings. */
type Reading = { status: number } | { shown: string; links: string[]; pings: string[] };

const slackBody = z.strictObject({
  text: z.string().max(40_000),
  mrkdwn: z.boolean().optional(),
  unfurl_links: z.boolean().optional(),
  blocks: z
    .array(
      z.strictObject({
        type: z.literal("rich_text"),
        elements: z.array(
          z.strictObject({
            type: z.literal("rich_text_section"),
            elements: z.array(
              z.union([
                z.strictObject({ type: z.literal("text"), text: z.string().min(1) }),
                z.strictObject({ type: z.literal("link"), url: z.url(), text: z.string().min(1) }),
              ]),
            ),
          }),
        ),
      }),
    )
    .max(50),
});

const discordBody = z.strictObject({
  content: z.string().min(1).max(2000),
  allowed_mentions: z.object({ parse: z.array(z.string()) }).optional(),
  flags: z.literal([4, 4096, 4100]).optional(),
});

const textRun = z.object({
  type: z.literal("TextRun"),
  text: z.string(),
  selectAction: z.object({ type: z.literal("Action.OpenUrl"), url: z.url() }).optional(),
});
const card = z.object({
  type: z.literal("AdaptiveCard"),
  version: z.literal(["1.2", "1.3", "1.4"]),
  body: z.array(z.object({ type: z.literal("RichTextBlock"), inlines: z.array(textRun) })),
  msteams: z.object({ entities: z.array(z.object({ text: z.string() })).optional() }).optional(),
});
const teamsBody = z.object({
  type: z.literal("message"),
  attachments: z.tuple([
    z.object({ contentType: z.literal("application/vnd.microsoft.card.adaptive"), content: card }),
  ]),
});

const DISCORD_LINK = /(?<!\\)\[([^\]]*)\]\(<?([^>)]*)>?\)/g;

export const READERS: Record<ChannelKind, (body: string) => Reading> = {
  slack(body) {
    const { data } = slackBody.safeParse(JSON.parse(body));
    if (!data) return { status: 400 };

    const lines = data.blocks.flatMap((block) => block.elements.map(({ elements }) => elements));
    return {
      shown: lines.map((line) => line.map((part) => part.text).join("")).join("\n"),
      links: lines.flat().flatMap((part) => (part.type === "link" ? part.url : [])),
      pings: data.text.match(/<[!@][^>]*>/g) ?? [],
    };
  },

  discord(body) {
    const { data } = discordBody.safeParse(JSON.parse(body));
    if (!data) return { status: 400 };

    const { content, allowed_mentions: allowed } = data;
    const unlinked = content.replace(DISCORD_LINK, "$1");
    return {
      // Marks that are not escaped format the text, and are not shown.
      shown: unlinked.replace(/\\([^\w\s]|_)|[*_~`|]/g, "$1"),
      links: [
        ...[...content.matchAll(DISCORD_LINK)].map(([, , url = ""]) => url),
        ...(unlinked.match(/https?:\/\/\S+/g) ?? []),
      ],
      pings: allowed?.parse.length === 0 ? [] : (content.match(/@everyone|@here|<@[&!]?\d+>/g) ?? []),
    };
  },

  teams(body) {
    if (Buffer.byteLength(body) > 28 * 1024) return { status: 413 };
    const content = teamsBody.safeParse(JSON.parse(body)).data?.attachments[0].content;
    if (!content) return { status: 400 };

    const lines = content.body.map(({ inlines }) => inlines.map((run) => run.text).join(""));
    return {
      shown: lines
        .join("\n")
        .replace(/\{\{(DATE|TIME)\(.*?\)\}\}/g, "a date")
        .replaceAll("\u200b", ""),
      links: content.body.flatMap(({ inlines }) => inlines.flatMap((run) => run.selectAction?.url ?? [])),
      pings: content.msteams?.entities?.map((entity) => entity.text) ?? [],
    };
  },

  webhook(body) {
    const { data } = JSON.parse(body);
    return { shown: data.text, links: data.items.map(({ url }: { url: string }) => url), pings: [] };
  },
};

/** How many requests one URL takes in how many seconds, and its answer to one that it takes. */
const SERVICES: Record<ChannelKind, { rates: [most: number, seconds: number][]; status: number }> = {
  slack: { rates: [[1, 1]], status: 200 },
  discord: {
    rates: [
      [5, 2],
      [30, 60],
    ],
    status: 200,
  },
  teams: {
    rates: [
      [4, 1],
      [60, 30],
      [100, 3600],
      [150, 7200],
      [1800, 86_400],
    ],
    status: 202,
  },
  webhook: { rates: [], status: 204 },
};

interface Received {
  at: number;
  query: string;
  headers: IncomingHttpHeaders;
  body: string;
  status: number;
}

/** One URL of a service. */
export class Hook {
  readonly kind: ChannelKind;
  readonly url: string;
  readonly requests: Received[] = [];
  readonly messages: Extract<Reading, { shown: string }>[] = [];
  /** While it is set, each request gets this answer. */
  answer?: { status: number; headers?: Record<string, string> };

  constructor(kind: ChannelKind, url: string) {
    this.kind = kind;
    this.url = url;
  }

  get shown(): string[] {
    return this.messages.map(({ shown }) => shown);
  }

  receive(request: Omit<Received, "status">): NonNullable<Hook["answer"]> {
    const answer = this.answer ?? this.#throttled(request.at) ?? this.#take(request.body);

    this.requests.push({ ...request, status: answer.status });
    return answer;
  }

  #throttled(now: number): Hook["answer"] {
    const within = (seconds: number) => this.requests.filter(({ at }) => at > now - seconds * 1000).length;
    const broken = SERVICES[this.kind].rates.find(([most, seconds]) => within(seconds) >= most);

    return broken && { status: 429, headers: { "retry-after": String(broken[1]) } };
  }

  #take(body: string): { status: number } {
    const reading = READERS[this.kind](body);
    if ("status" in reading) return reading;

    this.messages.push(reading);
    return { status: SERVICES[this.kind].status };
  }
}

/** Stands in for Slack, Discord, Teams and someone's own server, on loopback and on the given clock. */
export async function startChatServices(now: () => number) {
  const hooks = new Map<string, Hook>();
  const server = createServer(async (request, response) => {
    const [path = "", query = ""] = String(request.url).split("?");
    const received = { at: now(), query, headers: request.headers, body: await text(request) };

    const { status, headers } = hooks.get(path)?.receive(received) ?? { status: 404 };
    response.writeHead(status, headers).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = z.object({ port: z.number() }).parse(server.address());

  return {
    hook(kind: ChannelKind): Hook {
      const path = `/${kind}/SECRET-${hooks.size}`;
      const hook = new Hook(kind, `http://127.0.0.1:${port}${path}`);

      hooks.set(path, hook);
      return hook;
    },
    close: () => server.close().closeAllConnections(),
  };
}
