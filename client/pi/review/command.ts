import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { completing, notifyingErrors } from "../commands.ts";
import type { Footer } from "../footer.ts";
import type { Mailbox } from "../mailbox.ts";
import { setActive } from "../tools.ts";
import { Panel } from "./panel.ts";
import { readReviewSettings, rememberEnabled } from "./settings.ts";
import { REVIEW_TOOLS, registerReviewTools } from "./tools.ts";

/** The background reviewer: its two tools, and `/review`, which adds and removes them. */
export function addReview(pi: ExtensionAPI, mailbox: Mailbox, footer: Footer): void {
  const panel = new Panel(pi, mailbox, footer);

  function applySettings(): void {
    const { enabled, models } = readReviewSettings();
    if (enabled) registerReviewTools(pi, panel, models);
    setActive(pi, REVIEW_TOOLS, enabled);
  }

  async function toggle(word: string, ctx: ExtensionContext): Promise<void> {
    if (!["", "on", "off"].includes(word)) throw new Error("Use /review on, /review off, or /review to toggle.");
    const enabled = word ? word === "on" : !pi.getActiveTools().includes("request_review");

    const stopped = enabled ? [] : await panel.dismiss();
    rememberEnabled(enabled);
    applySettings();

    const note = stopped.length > 0 ? ` Stopped ${stopped.join(", ")}.` : "";
    ctx.ui.notify(`Background review is ${enabled ? "on" : "off"}.${note}`);
  }

  pi.registerCommand("review", {
    description: "Turn the background reviewer on or off",
    getArgumentCompletions: completing(["on", "off"]),
    handler: (args, ctx) => notifyingErrors(ctx, () => toggle(args.trim().toLowerCase(), ctx)),
  });

  pi.on("session_start", (_event, ctx) => notifyingErrors(ctx, applySettings));

  // Without a UI, Pi exits as soon as the agent is done, which would be before any verdict.
  pi.on("agent_before_settle", async (_event, ctx) => {
    if (!ctx.hasUI) await panel.finished();
  });

  pi.on("session_shutdown", async () => {
    await panel.dismiss();
  });
}
