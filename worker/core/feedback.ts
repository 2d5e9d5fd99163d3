import type { Agent } from "./agent.ts";
import { type Authorship, authoredBy, isListed } from "./authorship.ts";
import type { Policy } from "./policy.ts";
import type { Actor, Entry, Review, Snapshot, Thread } from "./snapshot.ts";

/**
 * For each reply or resolution, the feedback that it answered when we first saw it. A reply leaves out what earlier
 * ones answered, and lists the reply before it in their place.
 */
type Answers = Record<string, string[]>;

export interface FeedbackFacts {
  pull: Snapshot;
  policy: Policy;
  authorship: Authorship;
  answers: Answers;
  monitors: { agent: Agent; told: string[] }[];
}

/** A review thread, or the conversation where `thread` is absent. */
export interface Discussion {
  thread?: Thread;
  feedback: Entry[];
  replies: Entry[];
  unanswered: Entry[];
}

/** A person's edit makes an entry new again. A bot's does not. */
export function entryKey({ id, author, editedAt }: Entry): string {
  return author.bot || editedAt === undefined ? `entry:${id}` : `entry:${id}@${editedAt}`;
}

export function discussionsOf(facts: FeedbackFacts): Discussion[] {
  const { pull } = facts;
  const comments = pull.comments.filter((comment) => !comment.author.bot || isReply(comment, facts));
  const summaries = pull.reviews.filter((review) => asksSomething(review, facts));
  const conversation = [...summaries, ...comments].sort((left, right) => left.createdAt - right.createdAt);

  return [
    discussion(conversation, undefined, facts),
    ...pull.threads.map((thread) => discussion(thread.comments, thread, facts)),
  ];
}

function discussion(entries: Entry[], thread: Thread | undefined, facts: FeedbackFacts): Discussion {
  const replies = entries.filter((entry) => isReply(entry, facts));
  const feedback = entries.filter((entry) => !replies.includes(entry) && isRelevant(entry, facts));

  // The loop also visits what it adds, and so follows each reply to the one before it.
  const answered = new Set([...replies.map((reply) => replyKey(reply, facts)), ...resolutionKeys(thread, facts)]);
  for (const key of answered) for (const other of facts.answers[key] ?? []) answered.add(other);

  return { thread, feedback, replies, unanswered: feedback.filter((entry) => !answered.has(entryKey(entry))) };
}

export function isRelevant(entry: Entry, { policy, authorship }: FeedbackFacts): boolean {
  return !isListed(policy.ignoreAuthors, entry.author) && authoredBy(authorship, entry)?.kind !== "notice";
}

function asksSomething(review: Review, { authorship }: FeedbackFacts): boolean {
  if (review.state === "dismissed" || review.state === "approved") return false;

  const authored = authoredBy(authorship, review);
  if (authored?.kind === "review") return authored.asks;

  return review.state === "changes-requested" || (!review.author.bot && review.body.trim() !== "");
}

function isReply(entry: Entry, facts: FeedbackFacts): boolean {
  const authored = authoredBy(facts.authorship, entry);
  if (authored) return authored.kind === "reply";
  if (entry.author.id === facts.pull.author.id && facts.monitors.length === 0) return true;

  const tagged = entry.body.trimStart().startsWith(facts.policy.ignoreCommentTag);
  return tagged && (speaksForAuthor(entry.author.id, facts) || entry.id in facts.answers);
}

function speaksForAuthor(userId: number, { pull, monitors }: FeedbackFacts): boolean {
  return userId === pull.author.id || monitors.some(({ agent }) => agent.userId === userId);
}

function replyKey(reply: Entry, { authorship }: FeedbackFacts): string {
  return reply.writeId && authoredBy(authorship, reply) ? reply.writeId : reply.id;
}

/** An agent cannot close feedback by resolving it: that takes a reply, or someone else. */
function resolutionKeys(thread: Thread | undefined, facts: FeedbackFacts): string[] {
  const resolver = thread?.resolvedBy;
  if (!resolver || (facts.monitors.length > 0 && speaksForAuthor(resolver.id, facts))) return [];

  return [resolutionKey(thread, resolver)];
}

export function resolutionKey(thread: Thread, resolver: Actor): string {
  return `resolved:${thread.id}:${resolver.id}`;
}

/** The keys among `feedback` that a reply from these monitors' agent can answer. Without a monitor, that is all. */
export function answerable(feedback: Entry[], monitors: FeedbackFacts["monitors"]): string[] {
  const told = new Set(monitors.flatMap((monitor) => monitor.told));

  return feedback.map(entryKey).filter((key) => monitors.length === 0 || told.has(key));
}

/** Notes what each new reply and resolution answers, and forgets resolutions that were undone. */
export function noteAnswers(facts: FeedbackFacts): Answers {
  const answers = Object.fromEntries(Object.entries(facts.answers).filter(([key]) => !key.startsWith("resolved:")));

  for (const { thread, feedback, replies } of discussionsOf(facts)) {
    for (const key of resolutionKeys(thread, facts)) answers[key] = facts.answers[key] ?? feedback.map(entryKey);

    const order = thread?.comments ?? facts.pull.comments;
    const answered = new Set<string>();
    let previous: string[] = [];

    for (const reply of replies) {
      const key = replyKey(reply, facts);
      const monitors = facts.monitors.filter(({ agent }) => agent.userId === reply.author.id);
      const isOpen = (entry: Entry): boolean => !answered.has(entryKey(entry)) && precedes(entry, reply, order);

      answers[key] ??= [...previous, ...answerable(feedback.filter(isOpen), monitors)];
      for (const other of answers[key]) answered.add(other);
      previous = [key];
    }
  }

  return answers;
}

/** GitHub's times are whole seconds, so within one list its order decides. */
function precedes(entry: Entry, reply: Entry, order: Entry[]): boolean {
  const lastWord = entry.author.bot ? entry.createdAt : (entry.editedAt ?? entry.createdAt);

  return lastWord <= reply.createdAt && order.indexOf(entry) < order.indexOf(reply);
}
