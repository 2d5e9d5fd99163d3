import {
  CLIENT_INFO_META_KEY,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  METHOD_NOT_FOUND,
} from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { isRecord } from "../local/shape.ts";

function isClaudeCodeProbing(message: JSONRPCMessage): message is JSONRPCRequest {
  if (!isJSONRPCRequest(message) || message.method !== "server/discover") return false;

  const host = message.params?._meta?.[CLIENT_INFO_META_KEY];
  return isRecord(host) && host.name === "claude-code";
}

/**
 * Standard input and output, on which Claude Code is not offered the 2026 protocol. It would choose that one, which
 * lets no server speak first, and then never be woken.
 */
export class HostTransport extends StdioServerTransport {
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
