import { once } from "node:events";
import { isDeepStrictEqual } from "node:util";
import {
  type CallToolResult,
  CLIENT_INFO_META_KEY,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  METHOD_NOT_FOUND,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Input, Progress, Tool } from "../local/connection.ts";
import { messageOf } from "../local/errors.ts";
import { isJob } from "../local/settings.ts";
import { isRecord } from "../local/shape.ts";
import type { Toolbox } from "../local/toolbox.ts";
import { Channel, type Push } from "./channel.ts";

interface BridgeOptions {
  version: string;
  directory: string;
  duty: boolean;
}

interface Client {
  toolbox: Toolbox;
  channel: Channel;
}

const INSTRUCTIONS = [
  "repo and pr default to this checkout and its branch.",
  "Where channels are on, events about the pull requests that you monitor or review arrive by themselves:",
  "act on each, then end your turn. Elsewhere, run `pullwire wait` in a shell, or call pr_wait. Never poll.",
].join(" ");

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;

/** Serves until the host closes standard input. */
export async function serveBridge(openToolbox: () => Toolbox, options: BridgeOptions): Promise<void> {
  const bridge = serveStdio(() => createServer(openToolbox, options), { transport: new HostTransport() });

  await once(process.stdin, "end");
  await bridge.close();
}

function createServer(openToolbox: () => Toolbox, { version, directory, duty }: BridgeOptions): Server {
  const capabilities = { tools: { listChanged: true }, experimental: { "claude/channel": {} } };
  const first = openToolbox();
  const hasInbox = !isJob(first.connection.settings);
  const instructions = hasInbox ? INSTRUCTIONS : undefined;
  const server = new Server({ name: "pullwire", version }, { capabilities, instructions });

  const push: Push = ({ text, kind, pr }) =>
    server.notification({ method: "notifications/claude/channel", params: { content: text, meta: { kind, pr } } });
  const clientOf = (toolbox: Toolbox): Client => ({
    toolbox,
    channel: new Channel(toolbox.connection, directory, push),
  });
  let client = clientOf(first);
  let mayPush = false;

  // A login, as for a wider scope, replaces the token while the host runs. The old channel ends with its token.
  const current = (): Client => {
    const toolbox = openToolbox();
    if (isDeepStrictEqual(toolbox.connection.settings, client.toolbox.connection.settings)) return client;

    client = clientOf(toolbox);
    if (mayPush) void client.channel.open(duty);
    return client;
  };

  // Only a 2025 host initializes, and only that protocol lets a server speak first.
  server.oninitialized = () => {
    mayPush = hasInbox;
    if (mayPush) void client.channel.open(duty);
  };
  offerTools(server, async () => current().toolbox.list());

  server.setRequestHandler("tools/call", async ({ params }, context): Promise<CallToolResult> => {
    const { name, arguments: input = {} } = params;

    try {
      const { toolbox, channel } = current();
      const text = await relay(toolbox, name, input, context);
      if (mayPush) channel.apply(JSON.parse(text));

      return { content: [{ type: "text", text }] };
    } catch (error) {
      return { content: [{ type: "text", text: messageOf(error) }], isError: true };
    }
  });

  return server;
}

/** A host lists the tools once. If that fails, it is told as soon as they can be had. */
function offerTools(server: Server, list: () => Promise<Tool[]>): void {
  let timer: NodeJS.Timeout | undefined;

  const retryIn = (delayMs: number): void => {
    const announce = (): Promise<void> => list().then(() => server.sendToolListChanged());

    clearTimeout(timer);
    timer = setTimeout(() => announce().catch(() => retryIn(Math.min(delayMs * 2, LAST_RETRY_MS))), delayMs);
  };

  server.setRequestHandler("tools/list", async () => {
    try {
      return { tools: await list() };
    } catch (error) {
      retryIn(FIRST_RETRY_MS);
      throw error;
    }
  });
}

function relay(toolbox: Toolbox, name: string, input: Input, { mcpReq }: ServerContext): Promise<string> {
  const progressToken = mcpReq._meta?.progressToken;
  const onProgress = (progress: Progress): void => {
    mcpReq.notify({ method: "notifications/progress", params: { ...progress, progressToken } }).catch(() => undefined);
  };

  return toolbox.call(name, input, {
    signal: mcpReq.signal,
    onProgress: progressToken === undefined ? undefined : onProgress,
  });
}

function isClaudeCodeProbing(message: JSONRPCMessage): message is JSONRPCRequest {
  if (!isJSONRPCRequest(message) || message.method !== "server/discover") return false;

  const host = message.params?._meta?.[CLIENT_INFO_META_KEY];
  return isRecord(host) && host.name === "claude-code";
}

/**
 * Standard input and output, on which Claude Code is not offered the 2026 protocol. It would choose that one, which
 * lets no server speak first, and then never be woken.
 */
class HostTransport extends StdioServerTransport {
  override start(): Promise<void> {
    const deliver = this.onmessage;
    const error = { code: METHOD_NOT_FOUND, message: "Channels need the 2025 protocol." };

    this.onmessage = (message) => {
      if (isClaudeCodeProbing(message)) void this.send({ jsonrpc: "2.0", id: message.id, error });
      else deliver?.(message);
    };

    return super.start();
  }
}
