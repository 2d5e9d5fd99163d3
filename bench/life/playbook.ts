import type { Brief } from "../../worker/contract.ts";
import type { Model } from "./model.ts";

/** The author's checkout. An edit is made only where what the model has read shows the need for it. */
export interface Checkout {
  /** As reports name it. */
  head(): string;
  /** Takes its time, and pushes what this text calls for. Says whether there was anything. */
  mend(text: string): Promise<boolean>;
}

/** What a release's skills and results tell an agent to do, where releases differ. */
export interface Playbook {
  /** Those that its skills need. By default, the default ones. */
  toolsets?: string;
  start: object;
  act(author: Model, message: string, checkout: Checkout): Promise<void>;
  claimAgain(firstTask: { have?: string }): Record<string, unknown>;
}

export const ANSWER = "Fixed in the last commit, with a test.";

/** People resolve their own threads, and a reviewer's finding is the reviewer's to close. */
export function isToResolve(author: string): boolean {
  return author.endsWith("[bot]");
}

export const today: Playbook = {
  start: { onlyMyTurn: true },

  async act(author, message, checkout) {
    if (!message.includes("Next: Call pr_brief.")) return;

    const { failures, feedback = [], conflicts } = await author.call<Brief>("pr_brief");
    await checkout.mend(JSON.stringify([failures, feedback, conflicts && `Conflict: ${conflicts}`]));

    const threads = new Map(feedback.map(({ thread, author }) => [thread, isToResolve(author) || undefined]));
    const replies = [...threads].map(([thread, resolve]) => ({ thread, body: ANSWER, resolve }));
    if (replies.length > 0) await author.call("pr_monitor", { action: "reply", replies });
  },

  claimAgain: ({ have }) => ({ have }),
};
