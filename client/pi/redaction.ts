import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { givenToken, readConfig } from "../local/settings.ts";

/** Anything shorter is a placeholder, and hiding it would garble ordinary text. */
const SHORTEST_TOKEN = 16;

/** Keeps Pullwire's tokens out of the conversation when some tool prints the environment or the settings file. */
export function hideTokens(pi: ExtensionAPI): void {
  pi.on("tool_result", ({ content }) => {
    const tokens = knownTokens().filter((token) =>
      content.some((part) => part.type === "text" && part.text.includes(token)),
    );
    if (tokens.length === 0) return undefined;

    const hide = (text: string): string =>
      tokens.reduce((rest, token) => rest.replaceAll(token, "[token hidden]"), text);
    return { content: content.map((part) => (part.type === "text" ? { ...part, text: hide(part.text) } : part)) };
  });
}

function knownTokens(): string[] {
  return [givenToken() ?? "", ...savedTokens()].filter(({ length }) => length >= SHORTEST_TOKEN);
}

function savedTokens(): string[] {
  try {
    return Object.values(readConfig().agents ?? {}).map(({ token }) => token ?? "");
  } catch {
    // `pullwire_context` reports a broken file. It must not fail every other tool.
    return [];
  }
}
