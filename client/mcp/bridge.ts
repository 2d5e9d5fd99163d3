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
import { manifest } from "../cli/package.ts";
import type { Input, Progress, Tool } from "../local/connection.ts";
import { messageOf } from "../local/errors.ts";
import { backoffMs } from "../local/retry.ts";
import { isJob, statePath } from "../local/settings.ts";
import { isRecord } from "../local/shape.ts";
import type { Toolbox } from "../local/toolbox.ts";
import { CodexThreads, RESUME_TOOL } from "../plugins/codex-threads.ts";
import type { PluginHost } from "../plugins/files.ts";
import { Channel, type Push } from "./channel.ts";
import { ProjectSubscriptions } from "./subscriptions.ts";

interface BridgeOptions {
  directory: string;
  duty: boolean;
  /** The host whose plugin started it. A plugin wakes its host without the channel. */
  plugin?: PluginHost;
}

interface Client {
  toolbox: Toolbox;
  channel: Channel;
  threads?: CodexThreads;
}

const INSTRUCTIONS = [
  "repo and pr default to this checkout and its branch.",
  "Where channels are on, or Pullwire says after a call that its events will wake you, they arrive by themselves:",
  "act on each, then end your turn. Elsewhere, run `pullwire wait` in a shell, or call pr_wait. Never poll.",
].join(" ");

/** Serves until the host closes standard input. */
export async function serveBridge(openToolbox: () => Toolbox, options: BridgeOptions): Promise<void> {
  const bridge = serveStdio(() => createServer(openToolbox, options), { transport: new HostTransport() });

  await once(process.stdin, "end");
  await bridge.close();
}

function createServer(openToolbox: () => Toolbox, { directory, duty, plugin }: BridgeOptions): Server {
  const { version } = manifest;
  const first = openToolbox();
  const hasInbox = !isJob(first.connection.settings);
  // A runner gives its agent a bridge of the job's own, so the person's plugin stays out of the way.
  if (plugin && !hasInbox) return new Server({ name: "pullwire", version });

  const capabilities = { tools: { listChanged: true }, experimental: plugin ? undefined : { "claude/channel": {} } };
  const instructions = hasInbox ? INSTRUCTIONS : undefined;
  const server = new Server({ name: "pullwire", version }, { capabilities, instructions });

  const push: Push = async (events) => {
    for (const { text: content, kind, pr } of events) {
      await server.notification({ method: "notifications/claude/channel", params: { content, meta: { kind, pr } } });
    }
  };
  const clientOf = (toolbox: Toolbox): Client => {
    const { connection } = toolbox;
    const subscriptions = new ProjectSubscriptions(statePath(connection.settings, "bridge", directory));
    const threads = plugin === "codex" ? new CodexThreads(connection) : undefined;

    return { toolbox, channel: new Channel(connection, subscriptions, push), threads };
  };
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
    mayPush = hasInbox && !plugin;
    if (mayPush) void client.channel.open(duty);
  };
  offerTools(server, async () => current().toolbox.list());

  server.setRequestHandler("tools/call", async ({ params }, context): Promise<CallToolResult> => {
    const { name, arguments: input = {}, _meta } = params;

    try {
      const { toolbox, channel, threads } = current();
      if (threads && name === RESUME_TOOL) {
        threads.follow(_meta);
        return { content: [] };
      }

      const text = await relay(toolbox, name, input, context);
      if (mayPush) channel.apply(JSON.parse(text));
      const note = threads?.follow(_meta, JSON.parse(text));

      return { content: (note ? [text, note] : [text]).map((each) => ({ type: "text", text: each })) };
    } catch (error) {
      return { content: [{ type: "text", text: messageOf(error) }], isError: true };
    }
  });

  return server;
}

/** A host lists the tools once. If that fails, it is told as soon as they can be had. */
function offerTools(server: Server, list: () => Promise<Tool[]>): void {
  let timer: NodeJS.Timeout | undefined;

  const retry = (failures: number): void => {
    const announce = (): Promise<void> => list().then(() => server.sendToolListChanged());

    clearTimeout(timer);
    timer = setTimeout(() => announce().catch(() => retry(failures + 1)), 2 * backoffMs(failures));
  };

  server.setRequestHandler("tools/list", async () => {
    try {
      return { tools: await list() };
    } catch (error) {
      retry(0);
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
