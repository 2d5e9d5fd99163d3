import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";
import { textResult } from "../tools.ts";
import type { Panel } from "./panel.ts";

export const REVIEW_TOOLS = ["request_review", "steer_review"];

const NO_WAITING = "Its verdict will arrive as a message once your turn ends. Do not wait or poll for it.";

export function registerReviewTools(pi: ExtensionAPI, panel: Panel, models: Record<string, string>): void {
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
      return textResult(`Started reviewer ${await panel.start(prompt, model, ctx)}. ${NO_WAITING}`);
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
      const effect = await panel.tell(id, input.message);
      return textResult(`${effect === "steered" ? `Redirected ${id}` : `${id} started another round`}. ${NO_WAITING}`);
    },
  });
}

function describeModels(models: Record<string, string>): string {
  const choices = Object.entries(models).map(([name, when]) => `- ${name}: ${when}`);
  if (choices.length === 0) return "provider/id[:thinking]. Default: your own model";

  return ["One of these; the first is the default.", ...choices].join("\n");
}
