import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Footer } from "./footer.ts";
import { IN_OH_MY_PI } from "./host.ts";
import { Mailbox, MESSAGE_TYPE } from "./mailbox.ts";
import { messageView } from "./message-view.ts";
import { hideTokens } from "./redaction.ts";
import { addReview } from "./review/command.ts";
import { registerCommand } from "./server/command.ts";
import { registerContextTool } from "./server/context.ts";
import { Dialer } from "./server/dialer.ts";
import { Toolsets } from "./server/toolsets.ts";

export default function pullwire(pi: ExtensionAPI): void {
  const mailbox = new Mailbox(pi);
  const footer = new Footer(pi);

  pi.registerMessageRenderer(MESSAGE_TYPE, messageView);
  hideTokens(pi);
  // Oh My Pi ignores the list of tools that a second agent is given, so a reviewer there could write.
  if (!IN_OH_MY_PI) addReview(pi, mailbox, footer);

  const surface = { pi, mailbox, footer, toolsets: new Toolsets(pi) };
  const dialer = new Dialer(surface);
  registerContextTool(surface, dialer);
  registerCommand(surface, dialer);
}
