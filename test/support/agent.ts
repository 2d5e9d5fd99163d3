import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const WAIT_MS = 15_000;

export type Era = "2025" | "2026-07-28";

export interface InboxEvent {
  id: string | number;
  kind: string;
  pr: string;
  text: string;
}

type Cursor = string | number;
type Matcher = RegExp | ((event: InboxEvent) => boolean);

export interface Connection {
  toolsets?: string | string[];
  era?: Era;
}

/** A coding agent: the official MCP client, and a place in its inbox. */
export class Agent {
  readonly client: Client;
  readonly token: string;
  /** Every event that was read so far, matching or not. */
  readonly seen: InboxEvent[] = [];
  /** Where `next` reads on. The first cursor that any tool returns starts it. */
  cursor: Cursor | undefined;
  #unread: InboxEvent[] = [];

  private constructor(client: Client, token: string) {
    this.client = client;
    this.token = token;
  }

  static async connect(url: string, token: string, { toolsets, era = "2026-07-28" }: Connection = {}): Promise<Agent> {
    const endpoint = new URL("/mcp", url);
    if (toolsets) endpoint.searchParams.set("toolsets", String(toolsets));

    const mode = era === "2025" ? "legacy" : { pin: era };
    const client = new Client({ name: "pullwire-tests", version: "1.0.0" }, { versionNegotiation: { mode } });
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(endpoint, { requestInit }));

    return new Agent(client, token);
  }

  /** Gives the tool's JSON, or throws its text if that is an error. */
  async call<Result = Record<string, unknown>>(tool: string, input: Record<string, unknown> = {}): Promise<Result> {
    const { content, isError } = await this.client.callTool({ name: tool, arguments: input });
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    if (isError) throw new Error(text);

    const result = JSON.parse(text);
    this.cursor ??= result.cursor;
    return result;
  }

  /** Reads on until an event matches (a pattern is tried on its text), and passes over those before it. */
  async next(matcher: Matcher = () => true, timeoutMs = WAIT_MS): Promise<InboxEvent> {
    const matches = matcher instanceof RegExp ? (event: InboxEvent) => matcher.test(event.text) : matcher;
    const deadline = Date.now() + timeoutMs;
    const passed: string[] = [];

    while (this.#unread.length > 0 || Date.now() < deadline) {
      const event = this.#unread.shift();
      if (!event) await this.#read(Math.ceil(Math.min(deadline - Date.now(), WAIT_MS) / 1000));
      else if (matches(event)) return event;
      else passed.push(event.text);
    }

    throw new Error(
      `No event matched ${matcher} in ${timeoutMs} ms. Passed over:\n${passed.join("\n---\n") || "none"}`,
    );
  }

  /** Takes the events that are there now, without waiting. After `stack.settle()`, none means silence. */
  async drain(): Promise<InboxEvent[]> {
    while ((await this.#read(0)) > 0);
    return this.#unread.splice(0);
  }

  close(): Promise<void> {
    return this.client.close();
  }

  async #read(timeoutSeconds: number): Promise<number> {
    const input = { cursor: this.cursor, timeoutSeconds };
    const { events, cursor } = await this.call<{ events: InboxEvent[]; cursor: Cursor }>("pr_wait", input);

    this.cursor = cursor;
    this.seen.push(...events);
    this.#unread.push(...events);
    return events.length;
  }
}
