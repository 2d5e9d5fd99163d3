import type { Cast } from "./actor.ts";
import type { Pause } from "./ci.ts";
import type { Pull } from "./pull.ts";
import type { Flaw, Story } from "./stories.ts";

export const STORY_BRANCHES = "story/";

/** Calls one of the server's tools as an agent, and gives its result. */
export type CallTool = <Result>(agent: string, tool: string, input: Record<string, unknown>) => Promise<Result>;

/** Calls a tool about one pull request. */
export type CallOnPull = <Result>(tool: string, input: Record<string, unknown>) => Promise<Result>;

interface Round {
  found?: Flaw;
  fixed?: Flaw;
}

export interface Stage {
  cast: Cast;
  call: CallTool;
  pause: Pause;
}

export type Change = Pick<Story, "repo" | "title" | "author" | "path" | "first">;

function personOf(agent: string): string {
  return agent.slice(0, agent.indexOf("/"));
}

/** Opens a pull request, which its author's agent monitors. */
export async function openChange({ cast, call }: Stage, { repo, title, author, path, first }: Change): Promise<Pull> {
  const id = crypto.randomUUID().slice(0, 6);

  // The note keeps the diff from being empty when a story comes round again.
  const files = { [path]: first, [`changes/${id}.md`]: `${title}.\n` };
  const pull = await cast.actor(personOf(author)).openPull({ repo, title, files, branch: STORY_BRANCHES + id });

  await call(author, "pr_monitor", { ...pull.ref, action: "start" });
  return pull;
}

/** The input of `review_complete`. It requests changes for the flaw that was `found`, and otherwise approves. */
export function reviewOf(reviewedSha: string, path: string, { found, fixed }: Round): Record<string, unknown> {
  const grounds = { severity: "high", confidence: "confirmed", scope: "introduced", status: "open", blocking: true };
  const raised = found && { id: found.id, title: found.title, remediation: found.remediation, path, line: 2 };

  return {
    reviewedSha,
    event: found ? "request-changes" : "approve",
    summary: `${fixed ? "The fix holds. " : ""}${found ? "One problem must be fixed before this can merge." : "I found nothing that should hold it up."}`,
    findings: [
      ...(fixed ? [{ id: fixed.id, status: "resolved" }] : []),
      ...(raised ? [{ ...raised, ...grounds, evidence: `Reproduced by calling the function in ${path}.` }] : []),
    ],
  };
}

export async function answerFeedback(call: CallOnPull, body: string): Promise<void> {
  const { items } = await call<{ items: { thread: string }[] }>("pr_monitor", { action: "feedback" });

  for (const thread of new Set(items.map((item) => item.thread))) {
    await call("pr_monitor", { action: "reply", thread, body });
  }
}

/** One story's pull request, and what its agents can do to it. */
export class Work {
  readonly pull: Pull;
  readonly #stage: Stage;
  readonly #story: Story;

  private constructor(stage: Stage, story: Story, pull: Pull) {
    this.#stage = stage;
    this.#story = story;
    this.pull = pull;
  }

  static async open(stage: Stage, story: Story): Promise<Work> {
    return new Work(stage, story, await openChange(stage, story));
  }

  async requestReview(reviewers: string[]): Promise<void> {
    const { author, title, path } = this.#story;

    await this.#call(author, "pr_self_review", {
      reviewedSha: this.pull.headSha,
      whatChanged: `${title}, in ${path}.`,
      howVerified: "Read the diff through, and ran lint and build.",
      whyReady: "It is small, and nothing else depends on it yet.",
    });
    await this.#call(author, "pr_request_review", { reviewers });
  }

  async claim(agent: string): Promise<void> {
    await this.#call(agent, "review_claim", {});
  }

  async review(round: Round): Promise<void> {
    const { reviewer, path } = this.#story;
    await this.#call(reviewer, "review_complete", reviewOf(this.pull.headSha, path, round));
  }

  async giveSecondOpinion({ agent, verdict }: NonNullable<Story["second"]>, found: Flaw | undefined): Promise<void> {
    await this.#call(agent, "review_enrich", {
      reviewedSha: this.pull.headSha,
      verdict,
      summary:
        verdict === "agree" ? "I came to the same conclusion." : "The finding is real, but I would not block on it.",
      assessments: found ? [{ findingId: found.id, disposition: "confirm", rationale: "I reproduced it too." }] : [],
    });
  }

  async mend({ mended, title }: Flaw): Promise<void> {
    await this.pull.push({ [this.#story.path]: mended }, `Fix: ${title}`);
    await this.answerFeedback("Fixed in the last push.");
  }

  answerFeedback(body: string): Promise<void> {
    return answerFeedback((tool, input) => this.#call(this.#story.author, tool, input), body);
  }

  /** Prose goes through the gate. Whatever that only proposes, a person merges. */
  async merge(): Promise<void> {
    const { author, path } = this.#story;
    const gated =
      path.endsWith(".md") && (await this.#call<{ status: string }>(author, "pr_expedite", { autonomy: "auto" }));
    if (gated && (gated.status === "merged" || gated.status === "enqueued")) return;

    await this.pull.as(this.#stage.cast.actor("alice")).merge();
  }

  #call<Result>(agent: string, tool: string, input: Record<string, unknown>): Promise<Result> {
    return this.#stage.call(agent, tool, { ...this.pull.ref, ...input });
  }
}
