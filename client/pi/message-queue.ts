import { stripVTControlCharacters } from "node:util";
import type { ExtensionAPI, ExtensionContext, MessageRenderer } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { notifyingErrors } from "./extension-api.ts";
import { onConversation } from "./host.ts";

export const MESSAGE_TYPE = "pullwire";

/** Long enough for the pages of a backlog to arrive together. */
const GATHER_MS = 10;
/** Pi is also busy while it compacts or summarizes a branch, and no one event says that it is free again. */
const RETRY_MS = 250;

export interface Message {
  text: string;
  /** Saved in the same write as the message, and not shown to the model. */
  details?: object;
}

/** Called at the moment of delivery, when it may turn out that there is nothing to say. */
type PendingMessage = () => Message | undefined;

/**
 * Holds messages until the agent is idle, then starts one turn with all of them.
 * Pi's own follow-up queue would not do: Escape empties it.
 */
export class MessageQueue {
  readonly #pi: ExtensionAPI;
  #ctx: ExtensionContext | undefined;
  #pending: PendingMessage[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;

    onConversation(pi, {
      start: (ctx) => {
        this.#ctx = ctx;
      },
      end: () => {
        this.#clearTimer();
        this.#ctx = undefined;
        this.#pending = [];
      },
    });

    // Someone who has just stopped the agent does not want it started again.
    pi.on("agent_settled", ({ aborted }) => this.deliver({ wake: !aborted }));
  }

  post(compose: PendingMessage): void {
    this.#pending.push(compose);

    // Without a UI, Pi is idle only before its one prompt, and a turn started then would make that prompt fail.
    if (this.#ctx?.hasUI) this.#deliverIn(GATHER_MS);
  }

  /** Now if the agent is idle, and otherwise once it is. */
  deliver({ wake } = { wake: true }): void {
    this.#clearTimer();
    if (!this.#ctx || this.#pending.length === 0) return;

    if (!this.#ctx.isIdle()) {
      this.#deliverIn(RETRY_MS);
      return;
    }

    const messages = this.#pending.splice(0).flatMap((compose) => compose() ?? []);
    if (messages.length === 0) return;

    const content = messages.map((message) => message.text).join("\n\n");
    const details = messages.findLast((message) => message.details)?.details;
    this.#pi.sendMessage(
      { customType: MESSAGE_TYPE, content, details, display: true },
      { triggerTurn: wake, deliverAs: "followUp" },
    );
  }

  #deliverIn(delayMs: number): void {
    // What a timer throws would end Pi.
    const attempt = (): unknown => this.#ctx && notifyingErrors(this.#ctx, () => this.deliver());
    this.#timer ??= setTimeout(attempt, delayMs).unref();
  }

  #clearTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}

/** Shows the very text that the model gets. Pi would read it as Markdown, and so change a check named `*test*`. */
export const renderMessage: MessageRenderer = ({ content }, _options, theme) => {
  const text = stripVTControlCharacters(String(content));
  const styled = text.replace(/^\[[\w ]+\]/gm, (label) => theme.fg("customMessageLabel", theme.bold(label)));

  return new Text(styled, 1, 1, (line) => theme.bg("customMessageBg", line));
};
