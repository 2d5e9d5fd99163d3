import { once } from "node:events";
import { type CallToolResult, Server, type ServerContext } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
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
  "act on each, then end your turn. Elsewhere, run `pullwire wait` in a shell, or call pr_wait. Never poll.",
].join(" ");

/**
 * Serves until the host closes standard input. It speaks only the 2025 protocol, since the later one lets no server
 * speak first. Claude Code would choose the later one if it were offered, and then never be woken.
 */
export async function serveBridge(toolbox: Toolbox, options: BridgeOptions): Promise<void> {
  const server = createServer(toolbox, options);

  await Promise.all([once(process.stdin, "end"), server.connect(new StdioServerTransport())]);
  await server.close();
}

function createServer(toolbox: Toolbox, { version, directory, duty }: BridgeOptions): Server {
  const capabilities = { tools: {}, experimental: { "claude/channel": {} } };
  const server = new Server({ name: "pullwire", version }, { capabilities, instructions: INSTRUCTIONS });
  const channel = new Channel(toolbox.connection, directory, ({ text, kind, pr }) =>
    server.notification({ method: "notifications/claude/channel", params: { content: text, meta: { kind, pr } } }),
  );

  server.oninitialized = () => void channel.open(duty);
  server.setRequestHandler("tools/list", async () => ({ tools: await toolbox.list() }));

  server.setRequestHandler("tools/call", async ({ params }, context): Promise<CallToolResult> => {
    const { name, arguments: input = {} } = params;

    try {
      const text = await relay(toolbox, name, input, context);
      const change = subjectChange(name, input, text);
      if (change) channel.apply(change);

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
