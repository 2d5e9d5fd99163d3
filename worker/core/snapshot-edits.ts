import type { Entry, Review, ReviewRequest, Snapshot } from "./snapshot.ts";
import { sameName } from "./text.ts";

/** One of our own writes, as GitHub answered it. Applying one twice changes nothing. */
export type Edit = (snapshot: Snapshot) => Snapshot;

function upsert<T extends Entry>(entries: T[], entry: T): T[] {
  const index = entries.findIndex(({ id }) => id === entry.id);

  return index === -1 ? [...entries, entry] : entries.with(index, entry);
}

export function withComment(comment: Entry): Edit {
  return (snapshot) => ({ ...snapshot, comments: upsert(snapshot.comments, comment) });
}

export function withReply(threadId: string, reply: Entry): Edit {
  return (snapshot) => ({
    ...snapshot,
    threads: snapshot.threads.map((thread) =>
      thread.id === threadId ? { ...thread, comments: upsert(thread.comments, reply) } : thread,
    ),
  });
}

export function withEditedReview(review: Review): Edit {
  return (snapshot) => ({ ...snapshot, reviews: upsert(snapshot.reviews, review) });
}

/** Any review by a login clears that login's request. */
export function withReview(review: Review): Edit {
  return (snapshot) => ({
    ...snapshot,
    reviews: upsert(snapshot.reviews, review),
    requests: snapshot.requests.filter(({ userId }) => userId !== review.author.id),
  });
}

export function withRequests(requests: ReviewRequest[]): Edit {
  return (snapshot) => {
    const added = requests.filter(({ name }) => !snapshot.requests.some((known) => sameName(known.name, name)));
    return { ...snapshot, requests: [...snapshot.requests, ...added] };
  };
}

export function withoutRequestsFor(logins: string[]): Edit {
  return (snapshot) => ({
    ...snapshot,
    requests: snapshot.requests.filter(({ name }) => !logins.some((login) => sameName(login, name))),
  });
}

export function withLabels(names: string[]): Edit {
  return (snapshot) => {
    const added = names.filter((name) => !snapshot.labels.some((known) => sameName(known, name)));
    return { ...snapshot, labels: [...snapshot.labels, ...added] };
  };
}

export function withoutLabel(name: string): Edit {
  return (snapshot) => ({ ...snapshot, labels: snapshot.labels.filter((known) => !sameName(known, name)) });
}
