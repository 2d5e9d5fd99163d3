import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

export const MESSAGE_TYPE = "pullwire";

/** Pi is also busy while it compacts or summarizes a branch, and no one event says that it is free again. */
const RETRY_MS = 250;

export interface Letter {
  text: string;
  /** The inbox cursor after this letter. Pi saves it with the message, so the two are never out of step. */
  cursor?: number;
}

/**
 * Holds messages until the agent is idle, then starts one turn with all of them.
 * Pi's own follow-up queue would not do: Escape empties it.
 */
export class Mailbox {
  readonly #pi: ExtensionAPI;
  #ctx: ExtensionContext | undefined;
  #letters: Letter[] = [];
  #retry: NodeJS.Timeout | undefined;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;

    pi.on("session_start", (_event, ctx) => {
      this.#ctx = ctx;
    });
    // Someone who has just stopped the agent does not want it started again.
    pi.on("agent_settled", ({ aborted }) => this.#deliver({ wake: !aborted }));
    pi.on("session_shutdown", () => {
      this.#ctx = undefined;
      this.#letters = [];
    });
  }

  post(letter: Letter): void {
    this.#letters.push(letter);
    this.#deliver({ wake: true });
  }

  #deliver({ wake }: { wake: boolean }): void {
    clearTimeout(this.#retry);
    if (!this.#ctx || this.#letters.length === 0) return;

    if (!this.#ctx.isIdle()) {
      this.#retry = setTimeout(() => this.#deliver({ wake }), RETRY_MS).unref();
      return;
    }

    const letters = this.#letters.splice(0);
    const content = letters.map((letter) => letter.text).join("\n\n");
    const details = { cursor: letters.findLast((letter) => letter.cursor)?.cursor };
    this.#pi.sendMessage(
      { customType: MESSAGE_TYPE, content, details, display: true },
      { triggerTurn: wake, deliverAs: "followUp" },
    );
  }
}
