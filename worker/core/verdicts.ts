import type { Review, Snapshot } from "./snapshot.ts";

/** GitHub keeps one verdict for each login: the last. A dismissal leaves none, and does not bring back an earlier one. */
export function verdictsOf({ reviews }: Snapshot): Review[] {
  const decided = reviews.filter(({ state }) => state !== "commented");
  const last = new Map(decided.map((review) => [review.author.id || review.id, review]));

  return [...last.values()].filter(({ state }) => state !== "dismissed");
}

/** Only an approval of this head counts, from someone other than the author who could push. */
export function approvalsOf(pull: Snapshot): Review[] {
  return verdictsOf(pull).filter(
    ({ state, sha, author, withoutPush }) =>
      state === "approved" && sha === pull.headSha && author.id !== pull.author.id && !withoutPush,
  );
}

export function loginsOf(reviews: Review[]): string[] {
  return reviews.map(({ author }) => author.login);
}
