import type { NewSessionRequest } from "@agentclientprotocol/sdk/unstable";
import { Client } from "@modelcontextprotocol/client";
// biome-ignore lint/style/noRestrictedImports: this is the MCP client, and not the product's.
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { CallOnPull } from "./work.ts";

/** Starts the MCP server of an ACP session, for calls about one pull request. A tool's error is thrown. */
export async function connectTools(
  { mcpServers: [server] }: Pick<NewSessionRequest, "mcpServers">,
  pr: string,
): Promise<{ call: CallOnPull; close(): Promise<void> }> {
  if (!server || !("command" in server)) throw new Error("The session has no MCP server on stdio.");

  const env = Object.fromEntries(server.env.map(({ name, value }) => [name, value]));
  const client = new Client({ name: "scripted", version: "1" });
  await client.connect(new StdioClientTransport({ command: server.command, args: server.args, env }));

  const call: CallOnPull = async (name, input) => {
    const { content, isError } = await client.callTool({ name, arguments: { pr, ...input } });
    const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");

    if (isError) throw new Error(text);
    return JSON.parse(text);
  };
  return { call, close: () => client.close() };
}
