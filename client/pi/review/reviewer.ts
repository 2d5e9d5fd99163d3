import type { AgentSession } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../local/errors.ts";
import type { ReviewerSession } from "./session.ts";

export type Outcome = { round: number } & ({ verdict: string } | { failure: string });

/** One background agent, which works in rounds over the same context. */
export class Reviewer {
  /** The round under way, if there is one. It never rejects. */
  running: Promise<void> | undefined;
  readonly #opened: ReviewerSession;
  readonly #report: (outcome: Outcome) => void;
  #rounds = 0;
  #closed = false;

  constructor(opened: ReviewerSession, report: (outcome: Outcome) => void) {
    this.#opened = opened;
    this.#report = report;
  }

  /** Redirects the round under way, or starts the next. */
  async tell(message: string): Promise<"steered" | "started"> {
    if (this.running) {
      await this.#opened.session.steer(message);
      return "steered";
    }

    this.running = this.#round(++this.#rounds, message);
    return "started";
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#opened.close();
  }

  async #round(round: number, message: string): Promise<void> {
    const outcome = await this.#answer(message).then(
      (verdict) => ({ round, verdict }),
      (error: unknown) => ({ round, failure: messageOf(error) }),
    );

    this.running = undefined;
    if (!this.#closed) this.#report(outcome);
  }

  async #answer(message: string): Promise<string> {
    const { session } = this.#opened;

    // A redirection that comes just as the agent stops stays in its queue, and belongs to this round.
    for (let next = message; next && !this.#closed; next = session.clearQueue().steering.join("\n\n")) {
      await session.prompt(next, { expandPromptTemplates: false });
    }
    return verdictOf(session);
  }
}

function verdictOf(session: AgentSession): string {
  const last = session.messages.findLast((message) => message.role === "assistant");
  if (last?.stopReason === "length") throw new Error("its answer was cut off at the model's output limit");
  if (last?.stopReason !== "stop") throw new Error(last?.errorMessage ?? "it stopped before it had answered");

  const text = session.getLastAssistantText();
  if (!text) throw new Error("its answer was empty");
  return text;
}
