import { RpcTarget } from "cloudflare:workers";
import type { Agent } from "../../core/agent.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { withReview } from "../../core/snapshot-edits.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { readChange } from "../../github/diffs.ts";
import { postReview } from "../../github/reviews.ts";
import { readBranchHistory } from "../../review/index.ts";
import { whyOwnWork } from "../../review/rules/index.ts";
import { AUTHORS_VERDICT, type OwnReview } from "../rules/own-review.ts";

const ON_GITHUB = {
  approve: { event: "approve", state: "approved" },
  request_changes: { event: "request-changes", state: "changes-requested" },
  comment: { event: "comment", state: "commented" },
} as const;

export interface Outline
  extends Pick<Snapshot, "title" | "url" | "state" | "headSha" | "baseRef" | "baseSha" | "threads"> {
  authorId: number;
}

interface Question {
  /** Reads whatever the snapshot's age, so that a push whose webhook is still on its way is seen. */
  read?: boolean;
  headSha?: string;
  threads?: boolean;
}

/** Reviews that a person has confirmed as their own. */
export class HumanReview extends RpcTarget {
  readonly #services: Services;

  constructor(services: Services) {
    super();
    this.#services = services;
  }

  async outline(ref: PullRef, question: Question): Promise<Outline> {
    const { pull } = this.#services;
    if (question.read) await pull.reread(ref);

    const { evaluation } = await pull.lastKnown(ref, { headSha: question.headSha });
    const { title, url, state, headSha, baseRef, baseSha, author, threads } = evaluation.pull;
    return {
      title,
      url,
      state,
      headSha,
      baseRef,
      baseSha,
      authorId: author.id,
      threads: question.threads ? threads : [],
    };
  }

  /** Gives nothing, and posts nothing, if the head is no longer the one that was reviewed. */
  post(ref: PullRef, agent: Agent, review: OwnReview): Promise<{ url: string; withheld?: string } | undefined> {
    const { env, pull, timeline, writes } = this.#services;
    const { commitId, verdict, body, comments } = review;

    return pull.lock.run(async (held) => {
      const { pull: snapshot } = await pull.current(ref);
      const { headSha, baseSha, author, reviews } = snapshot;
      if (headSha !== commitId) return undefined;

      const isAuthor = author.id === agent.userId;
      const [history, change] = await Promise.all([
        verdict === "approve" && !isAuthor ? readBranchHistory(this.#services, snapshot, agent) : undefined,
        comments.length > 0 && baseSha ? readChange(githubAsApp(env, ref.repo), ref.repo, baseSha, headSha) : undefined,
      ]);

      const withheld = history && whyOwnWork(snapshot, history, agent);
      const asComment = isAuthor || withheld !== undefined;
      const paragraphs = asComment ? [AUTHORS_VERDICT[verdict], body] : [body];
      const { event, state } = ON_GITHUB[asComment ? "comment" : verdict];
      const files = change?.files ?? [];

      // Approving again after requesting changes, or after a dismissal, is a new review and no retry.
      const overruling = reviews.filter(
        (one) => one.author.id === agent.userId && ![state, "commented"].includes(one.state),
      );

      const { entry, repeated } = await writes.post(held, {
        agent,
        purpose: { kind: "own" },
        content: review,
        occasion: overruling.map(({ id }) => id),
        send: (github, writeId) =>
          postReview(github, pull.ref, { sha: headSha, event, paragraphs, comments, files, writeId }),
        edit: withReview,
      });

      if (!repeated) timeline.add({ kind: "own-review", by: agent.login, detail: "Posted their own review" });
      return { url: entry.url, withheld };
    });
  }
}
