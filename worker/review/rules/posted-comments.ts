import { recordOf } from "../../core/authorship.ts";
import { type Entry, lineSuffix } from "../../core/snapshot.ts";
import type { ReviewFacts, Verdict } from "./records.ts";
import { headline, OUTSIDE_THE_DIFF } from "./wording.ts";

export interface PostedComment {
  /** `path:line`. Absent for those that went into the review's body, which come as one text with their places. */
  place?: string;
  body: string;
  url: string;
}

/** What a review said of lines besides its findings. Only GitHub keeps that. */
export function commentsOf(
  { pull, authorship }: Pick<ReviewFacts, "pull" | "authorship">,
  verdict: Verdict,
): PostedComment[] {
  const isOwn = (entry: Entry): boolean => entry.writeId === verdict.id && recordOf(authorship, entry) !== undefined;
  const isFinding = ({ body }: Entry): boolean =>
    verdict.findings.some((finding) => body.startsWith(headline(finding)));

  const onLines = pull.threads.flatMap((thread) => {
    const [first] = thread.comments;
    if (!first || !isOwn(first) || isFinding(first)) return [];

    return { place: thread.path + lineSuffix(thread), body: first.body, url: first.url };
  });

  const [, outside] = pull.reviews.find(isOwn)?.body.split(OUTSIDE_THE_DIFF) ?? [];
  return outside ? [...onLines, { body: outside.trim(), url: verdict.url }] : onLines;
}
