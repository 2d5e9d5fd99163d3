import type { AgentToolResult, ExtensionAPI } from "@earendil-works/pi-coding-agent";

export function textResult(text: string): AgentToolResult<undefined> {
  return { content: [{ type: "text", text }], details: undefined };
}

/** Puts tools into the prompt or takes them out, and leaves all others as they are. */
export function setActive(pi: ExtensionAPI, names: string[], active: boolean): void {
  const others = pi.getActiveTools().filter((name) => !names.includes(name));
  pi.setActiveTools(active ? [...others, ...names] : others);
}
