import { stripVTControlCharacters } from "node:util";
import type { MessageRenderer } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";

/** Shows the very text that the model gets. Pi would read it as Markdown, and so change a check named `*test*`. */
export const messageView: MessageRenderer = ({ content }, _options, theme) => {
  const text = stripVTControlCharacters(String(content));
  const styled = text.replace(/^\[[\w ]+\]/gm, (label) => theme.fg("customMessageLabel", theme.bold(label)));

  return new Text(styled, 1, 1, (line) => theme.bg("customMessageBg", line));
};
