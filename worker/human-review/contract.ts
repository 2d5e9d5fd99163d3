import type { Thread } from "../core/snapshot.ts";
import type { Answer, Shown } from "./rules/confirmation.ts";
import type { DraftEntry } from "./rules/draft.ts";
import type { Ending } from "./rules/launch.ts";
import type { Verdict } from "./rules/own-review.ts";

export type { Line, ShownFile, Side } from "./rules/change.ts";
export type { Passage } from "./rules/confirmation.ts";
export type { DraftEdit, DraftEntry, Note } from "./rules/draft.ts";
export type { Content as ReviewContent, Finish, Waiting } from "./rules/launch.ts";
export type { Preview as ReviewPreview } from "./rules/posting.ts";
export type { ReviewResult } from "./rules/result.ts";
export type { Section, Step } from "./rules/story.ts";
export type { Thread as ReviewThread, Verdict as OwnVerdict };

export interface SavedDraft {
  revision: number;
  draft: DraftEntry[];
}

/** All of a review but its code. */
export interface ReviewState extends SavedDraft {
  title: string;
  agent: string;
  /** Changes whenever the code that is shown does. */
  contentDigest?: string;
  pull?: {
    name: string;
    url: string;
    /** The commit under review. */
    headSha: string;
    /** Whether GitHub's head or base is now another. */
    moved: boolean;
    /** Whether the person opened the pull request, and so cannot give it a verdict. */
    isOwn: boolean;
    threads: Thread[];
    /** Says so, if it is no longer open. */
    notice?: string;
    /** Whether GitHub has refused this review with its notes on their lines. */
    linesRefused?: boolean;
  };
  ending?: Ending;
  /** The agent's rewording, once it has come. */
  polished?: { confirmationId: string; answer?: Answer };
}

export interface ConfirmationState {
  agent: string;
  digest: string;
  headSha?: string;
  shown: Shown;
  state: "pending" | "performing" | "answered";
  answer?: Answer;
}
