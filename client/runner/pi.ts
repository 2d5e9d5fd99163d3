// Pi never asks for permission, and its adapter passes on no MCP server. An extension makes up for both.
import type { ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { isRecord } from "../local/shape.ts";

/** The title of the dialog by which the extension asks. Its message is the tool call, as JSON. */
const QUESTION = "pullwire/permission";

const EXTENSION = `const KINDS = {
  read: "read", ls: "read", grep: "search", find: "search", edit: "edit", write: "edit", bash: "execute",
};

export default function (pi) {
  const env = Object.fromEntries(["URL", "TOKEN", "CONFIG"].map((end) => ["PULLWIRE_" + end, process.env["PULLWIRE_" + end]]));
  pi.registerMcpServer("pullwire", { command: "pullwire", args: ["mcp"], env, exposure: "direct" });
  pi.on("session_start", () => pi.setActiveTools([...pi.getActiveTools(), "grep", "find", "ls"]));

  pi.on("tool_call", async ({ toolCallId, toolName, input }, { ui }) => {
    // Pi drops an @ at the start of a path.
    const rawInput = { command: input.command, path: input.path?.replace?.(/^@/, "") };
    const call = { toolCallId, kind: KINDS[toolName], title: input.command ?? toolName, rawInput };

    if (!(await ui.confirm("${QUESTION}", JSON.stringify(call)))) return { block: true, reason: "This job may not do that." };
  });
}
`;

/** What is put on the agent's PATH, and the variable that has the adapter start Pi through it. */
export const PI_SET_UP = {
  bin: { "pullwire-pi": '#!/bin/sh\nexec pi --extension "$0.js" "$@"\n', "pullwire-pi.js": EXTENSION },
  env: { PI_ACP_PI_COMMAND: "pullwire-pi" },
};

/** The tool call that a request for permission is about. */
export function callInQuestion(asked: ToolCallUpdate): ToolCallUpdate {
  const { toolCallId, title, rawInput } = asked;
  const isExtensions = toolCallId.startsWith("pi-ui-") && title === QUESTION && isRecord(rawInput);

  return isExtensions ? JSON.parse(String(rawInput.message)) : asked;
}
