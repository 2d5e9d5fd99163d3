import { once } from "node:events";
import { type CallToolResult, Server, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Input, Progress } from "../local/connection.ts";
import { messageOf } from "../local/errors.ts";
import { subjectChange } from "../local/subjects.ts";
import type { Toolbox } from "../local/toolbox.ts";
import { Channel } from "./channel.ts";

export interface BridgeOptions {
  version: string;
  directory: string;
  duty: boolean;
}

const INSTRUCTIONS = [
  "repo and pr default to this checkout and its branch.",
  "Where channels are on, events about the pull requests that you monitor or review arrive by themselves:",
  "act on each, then end your turn. Elsewhere, run `pullwire wait` in a shell. Never poll.",
].join(" ");

/** Serves until the host closes standard input. */
export async function serveBridge(toolbox: Toolbox, options: BridgeOptions): Promise<void> {
  const bridge = serveStdio(() => createServer(toolbox, options));

  await once(process.stdin, "end");
  await bridge.close();
}

function createServer(toolbox: Toolbox, { version, directory, duty }: BridgeOptions): Server {
  const capabilities = { tools: {}, experimental: { "claude/channel": {} } };
  const server = new Server({ name: "pullwire", version }, { capabilities, instructions: INSTRUCTIONS });
  let channel: Channel | undefined;

  // Only a 2025 host initializes, and only that protocol lets a server speak first.
  server.oninitialized = () => {
    channel = new Channel(toolbox.connection, directory, ({ text, kind, pr }) =>
      server.notification({ method: "notifications/claude/channel", params: { content: text, meta: { kind, pr } } }),
    );
    void channel.open(duty);
  };

  server.setRequestHandler("tools/list", async () => ({ tools: await toolbox.list() }));

  server.setRequestHandler("tools/call", async ({ params }, context): Promise<CallToolResult> => {
    const { name, arguments: input = {} } = params;

    try {
      const text = await relay(toolbox, name, input, context);
      const change = subjectChange(name, input, text);
      if (change) channel?.apply(change);

      return { content: [{ type: "text", text }] };
    } catch (error) {
      return { content: [{ type: "text", text: messageOf(error) }], isError: true };
    }
  });

  return server;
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
