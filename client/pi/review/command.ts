import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { completing, notifyingErrors, setActive, textResult } from "../extension-api.ts";
import type { Footer } from "../footer.ts";
import type { MessageQueue } from "../message-queue.ts";
import { Reviewers } from "./reviewers.ts";
import { readReviewSettings, rememberEnabled } from "./settings.ts";

/** The background reviewer: its two tools, and `/review`, which adds and removes them. */
export function addReview(pi: ExtensionAPI, messages: MessageQueue, footer: Footer): void {
  const reviewers = new Reviewers(pi, messages, footer);

  function applySettings(): void {
    const { enabled, models } = readReviewSettings();
    if (enabled) registerReviewTools(pi, reviewers, models);
    setActive(pi, REVIEW_TOOLS, enabled);
  }

  async function toggle(word: string, ctx: ExtensionContext): Promise<void> {
    if (!["", "on", "off"].includes(word)) throw new Error("Use /review on, /review off, or /review to toggle.");
    const enabled = word ? word === "on" : !pi.getActiveTools().includes("request_review");

    const stopped = enabled ? [] : await reviewers.closeAll();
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
    if (!ctx.hasUI) await reviewers.finished();
  });

  pi.on("session_shutdown", async () => {
    await reviewers.closeAll();
  });
}

const REVIEW_TOOLS = ["request_review", "steer_review"];

const NO_WAITING = "Its verdict will arrive as a message once your turn ends. Do not wait or poll for it.";

function registerReviewTools(pi: ExtensionAPI, reviewers: Reviewers, models: Record<string, string>): void {
  pi.registerTool({
    name: "request_review",
    label: "Request review",
    description:
      "Start a background reviewer for local work: a second agent that can read files and git history but has not " +
      "seen this conversation. Returns its id at once; the verdict arrives later as a message.",
    parameters: Type.Object(
      {
        prompt: Type.String({
          pattern: "\\S",
          description: "What to review (paths or a git range), and what it must do",
        }),
        model: Type.Optional(Type.String({ description: describeModels(models) })),
      },
      { additionalProperties: false },
    ),

    async execute(_id, { prompt, model }, _signal, _onUpdate, ctx) {
      return textResult(`Started reviewer ${await reviewers.start(prompt, model, ctx)}. ${NO_WAITING}`);
    },
  });

  pi.registerTool({
    name: "steer_review",
    label: "Steer review",
    description:
      "Write to a background reviewer. While it runs, this redirects it. After its verdict, this starts another " +
      "round in the same context, to dispute a finding or have a fix checked.",
    parameters: Type.Object(
      { id: Type.String({ description: "R1, R2, …" }), message: Type.String({ pattern: "\\S" }) },
      { additionalProperties: false },
    ),

    async execute(_id, input) {
      const id = input.id.trim().toUpperCase();
      const effect = await reviewers.tell(id, input.message);
      return textResult(`${effect === "steered" ? `Redirected ${id}` : `${id} started another round`}. ${NO_WAITING}`);
    },
  });
}

function describeModels(models: Record<string, string>): string {
  const choices = Object.entries(models).map(([name, when]) => `- ${name}: ${when}`);
  if (choices.length === 0) return "provider/id[:thinking]. Default: your own model";

  return ["One of these; the first is the default.", ...choices].join("\n");
}
