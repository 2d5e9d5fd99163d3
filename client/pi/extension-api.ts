import type {
  AgentToolResult,
  ExtensionAPI,
  ExtensionContext,
  RegisteredCommand,
} from "@earendil-works/pi-coding-agent";
import { messageOf } from "../local/errors.ts";

/** Completes a slash command's arguments from a fixed list. */
export function completing(choices: string[]): RegisteredCommand["getArgumentCompletions"] {
  return (typed) => {
    // While a suggestion is open, Enter accepts it instead of running the command.
    if (choices.includes(typed)) return null;

    return choices.filter((choice) => choice.startsWith(typed)).map((value) => ({ value, label: value }));
  };
}

/** Tells the person what went wrong in one line, where Pi would print a stack trace. */
export async function notifyingErrors(ctx: ExtensionContext, work: () => Promise<void> | void): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!ctx.hasUI) throw error;
    ctx.ui.notify(messageOf(error), "error");
  }
}

export function textResult(text: string): AgentToolResult<undefined> {
  return { content: [{ type: "text", text }], details: undefined };
}

/** Puts tools into the prompt or takes them out, and leaves all others as they are. */
export function setActive(pi: ExtensionAPI, names: string[], active: boolean): void {
  const others = pi.getActiveTools().filter((name) => !names.includes(name));
  pi.setActiveTools(active ? [...others, ...names] : others);
}
