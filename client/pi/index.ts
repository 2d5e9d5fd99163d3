import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Footer } from "./footer.ts";
import { Mailbox } from "./mailbox.ts";
import { addReview } from "./review/command.ts";

export default function pullwire(pi: ExtensionAPI): void {
  const mailbox = new Mailbox(pi);
  const footer = new Footer(pi);

  addReview(pi, mailbox, footer);
}
