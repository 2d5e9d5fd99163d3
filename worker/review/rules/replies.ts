import { authoredBy } from "../../core/authorship.ts";
import { type Entry, entriesOf } from "../../core/snapshot.ts";
import type { ReviewFacts, Verdict } from "./records.ts";

/** What the author, or an agent on the author's behalf, has said in the conversation and the threads. */
export function repliesOf({ pull, authorship }: ReviewFacts): Entry[] {
  const isReply = (entry: Entry): boolean => {
    const authored = authoredBy(authorship, entry);
    return authored ? authored.kind === "reply" : entry.author.id === pull.author.id && entry.body !== "";
  };

  return entriesOf(pull)
    .filter(isReply)
    .sort((left, right) => left.createdAt - right.createdAt);
}

/** Whether the author has answered a verdict with words instead of a new head. */
export function isDisputed(facts: ReviewFacts, verdict: Verdict): boolean {
  return verdict.sha === facts.pull.headSha && repliesOf(facts).length > verdict.replies;
}
