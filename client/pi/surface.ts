import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Footer } from "./footer.ts";
import type { Mailbox } from "./mailbox.ts";
import type { Toolsets } from "./server/toolsets.ts";

/** The ways in which the extension shows in Pi. */
export interface Surface {
  pi: ExtensionAPI;
  mailbox: Mailbox;
  footer: Footer;
  toolsets: Toolsets;
}
