import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { notifyingErrors } from "./extension-api.ts";
import { onConversation } from "./host.ts";
import { readPreferences } from "./preferences.ts";

interface Facts {
  shown: boolean;
  repo: string | undefined;
  monitors: number;
  duty: boolean;
  reviewers: string[];
  problem: string | undefined;
}

/** Pullwire's part of the status line. */
export class Footer {
  #ctx: ExtensionContext | undefined;
  #facts: Facts = { shown: true, repo: undefined, monitors: 0, duty: false, reviewers: [], problem: undefined };

  constructor(pi: ExtensionAPI) {
    onConversation(pi, {
      start: (ctx) => {
        this.#ctx = ctx;
        return notifyingErrors(ctx, () => this.update({ shown: readPreferences().footer ?? true }));
      },
      end: () => {
        this.#ctx = undefined;
      },
    });
  }

  update(change: Partial<Facts>): void {
    this.#facts = { ...this.#facts, ...change };
    if (!this.#ctx?.hasUI) return;

    const { ui } = this.#ctx;
    const { shown, repo, monitors, duty, reviewers, problem } = this.#facts;
    const states = [
      repo,
      monitors > 0 && `${monitors} ${monitors === 1 ? "monitor" : "monitors"}`,
      duty && "on duty",
      reviewers.length > 0 && `${reviewers.join(", ")} reviewing`,
    ];
    const parts = states.flatMap((state) => (state ? [ui.theme.fg("dim", state)] : []));
    if (problem) parts.push(ui.theme.fg("warning", problem));

    const line = [ui.theme.fg("dim", "pullwire"), ...parts].join(ui.theme.fg("dim", " · "));
    ui.setStatus("pullwire", shown && parts.length > 0 ? line : undefined);
  }
}
