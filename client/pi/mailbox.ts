import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { notifyingErrors } from "./commands.ts";
import { onConversation } from "./host.ts";

export const MESSAGE_TYPE = "pullwire";

/** Long enough for the pages of a backlog to arrive together. */
const GATHER_MS = 10;
/** Pi is also busy while it compacts or summarizes a branch, and no one event says that it is free again. */
const RETRY_MS = 250;

export interface Letter {
  text: string;
  /** Saved in the same write as the message, and not shown to the model. */
  details?: object;
}

/** Called at the moment of delivery, when it may turn out that there is nothing to say. */
type Draft = () => Letter | undefined;

/**
 * Holds messages until the agent is idle, then starts one turn with all of them.
 * Pi's own follow-up queue would not do: Escape empties it.
 */
export class Mailbox {
  readonly #pi: ExtensionAPI;
  #ctx: ExtensionContext | undefined;
  #drafts: Draft[] = [];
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
        this.#drafts = [];
      },
    });

    // Someone who has just stopped the agent does not want it started again.
    pi.on("agent_settled", ({ aborted }) => this.deliver({ wake: !aborted }));
  }

  post(draft: Draft): void {
    this.#drafts.push(draft);

    // Without a UI, Pi is idle only before its one prompt, and a turn started then would make that prompt fail.
    if (this.#ctx?.hasUI) this.#deliverIn(GATHER_MS);
  }

  /** Now if the agent is idle, and otherwise once it is. */
  deliver({ wake } = { wake: true }): void {
    this.#clearTimer();
    if (!this.#ctx || this.#drafts.length === 0) return;

    if (!this.#ctx.isIdle()) {
      this.#deliverIn(RETRY_MS);
      return;
    }

    const letters = this.#drafts.splice(0).flatMap((draft) => draft() ?? []);
    if (letters.length === 0) return;

    const content = letters.map((letter) => letter.text).join("\n\n");
    const details = letters.findLast((letter) => letter.details)?.details;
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
