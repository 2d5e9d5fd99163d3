import { RpcTarget } from "cloudflare:workers";
import { unless } from "../../problem.ts";
import { type Agent, agentName } from "../../rules/agent.ts";
import { answerable, entryKey } from "../../rules/feedback.ts";
import { type FeedbackPage, feedbackPage } from "../../rules/feedback-page.ts";
import { isCovered, type Mark } from "../../rules/readiness.ts";
import { type Reason, refused } from "../../rules/reason.ts";
import type { PullRef } from "../../rules/reference.ts";
import { botCommandIn } from "../../rules/sidesteps/commands.ts";
import { replyRefusal } from "../../rules/sidesteps/threads.ts";
import { reasonsOf } from "../../rules/status.ts";
import { findDiscussion, saying } from "./discussions.ts";
import type { Monitors } from "./monitors.ts";
import type { Parts } from "./parts.ts";

interface Verdict {
  status: string;
  reasons: Reason[];
  accepted?: Reason[];
}

const noMonitor: Verdict = {
  status: "not-monitoring",
  reasons: [{ code: "not-monitoring", detail: "You have no monitor here. Call pr_monitor start first." }],
};

/** How an agent reads feedback, answers it, and has the last word on readiness. */
export class Feedback extends RpcTarget {
  readonly #parts: Parts;
  readonly #monitors: Monitors;

  constructor(parts: Parts, monitors: Monitors) {
    super();
    this.#parts = parts;
    this.#monitors = monitors;
  }

  /** What this shows an agent, the agent has been told of. */
  async unanswered(ref: PullRef, agent: Agent, offset: number): Promise<FeedbackPage> {
    const { pull } = this.#parts;
    await pull.reread(ref);

    const view = await pull.current(ref);
    const { page, keys } = feedbackPage(view, offset);

    const monitor = this.#monitors.find(agent);
    if (monitor) {
      this.#monitors.put({ ...monitor, told: [...new Set([...monitor.told, ...keys])], activeAt: view.now });
      pull.settle();
    }

    return page;
  }

  reply(ref: PullRef, agent: Agent, threadId: string | undefined, text: string): Promise<Verdict & { url?: string }> {
    const { pull, writes, timeline } = this.#parts;

    return pull.turn.take(async () => {
      const view = await pull.current(ref);
      const monitor = this.#monitors.find(agent);
      if (!monitor && agent.userId !== view.pull.author.id) return noMonitor;

      const { thread, feedback, unanswered } = await findDiscussion(pull, threadId);
      const refusal = botCommandIn(text) ?? (thread && replyRefusal(view, agent));
      if (refusal) return refused(refusal);

      const tag = view.policy.ignoreCommentTag;
      const body = text.startsWith(tag) ? text : `${tag}\n${text}`;
      const told = monitor ? [monitor] : view.monitors.filter((other) => other.agent.userId === agent.userId);
      const answers = answerable(unanswered, told);
      const untold = unanswered.map(entryKey).filter((key) => !answers.includes(key));

      const { entry, repeated } = await writes.post({
        agent,
        purpose: { kind: "reply" },
        content: [thread?.id, body],
        occasion: feedback.map(entryKey).filter((key) => !untold.includes(key)),
        intend: (writeId) => pull.records.answers.set({ ...pull.records.answers.get(), [writeId]: answers }),
        ...saying(pull.ref, thread, body),
      });

      if (!repeated) timeline.add({ kind: "replied", by: agentName(agent), detail: "Replied to feedback" });
      const reasons = reasonsOf(pull.view().blockers.filter(({ code }) => code === "feedback"));
      return { status: repeated ? "already-replied" : "replied", url: entry.url, reasons };
    });
  }

  async markReady(ref: PullRef, agent: Agent): Promise<Verdict> {
    const { pull } = this.#parts;
    const view = await pull.current(ref, { mergeability: true });
    const monitor = this.#monitors.find(agent);
    if (!monitor) return noMonitor;

    const standing = [...view.blockers, ...view.accepted].filter(({ code }) => code !== "held");
    const untold = standing.filter((blocker) => !isCovered(blocker, monitor.told));
    if (untold.length > 0) {
      const detail = "mark_ready accepts only what you have been told of: read pr_monitor feedback, or flush, first.";
      const advice = untold.some(({ keys }) => keys.length > 0) ? [{ code: "not-told", detail }] : [];
      return { status: "not-ready", reasons: [...reasonsOf(untold), ...advice] };
    }

    const keys = standing.flatMap((blocker) => blocker.keys);
    this.#mark(agent, { kind: "accepted", headSha: view.pull.headSha, keys }, "Marked it ready");
    await this.#syncLabel();
    return { status: "ready", reasons: [], accepted: reasonsOf(standing) };
  }

  async unmarkReady(ref: PullRef, agent: Agent): Promise<Verdict> {
    const { pull, label } = this.#parts;

    const holding = this.#hold(ref, agent);
    await Promise.all([holding, label.withdraw(holding)]);
    await this.#syncLabel();
    return { status: "held", reasons: reasonsOf(pull.view().blockers) };
  }

  /** The hold is for the head that was just pushed. While GitHub is down, the last that we know of will do. */
  async #hold(ref: PullRef, agent: Agent): Promise<void> {
    const { pull } = this.#parts;
    await pull.reread(ref).catch(() => pull.lastKnown(ref, {}));

    this.#mark(agent, { kind: "held", headSha: pull.view().pull.headSha, by: agent }, "Held it back");
  }

  #mark(agent: Agent, mark: Mark, detail: string): void {
    const { pull, timeline } = this.#parts;
    pull.records.mark.set(mark);
    timeline.add({ kind: `mark-${mark.kind}`, by: agentName(agent), detail });

    // The agent learns the result from its call, and needs no report of it.
    const monitor = this.#monitors.find(agent);
    const view = pull.view();
    if (monitor) this.#monitors.put({ ...monitor, toldReady: view.staysReady, activeAt: view.now });
    pull.settle();
  }

  /** The mark is stored, so a label write that fails now is retried in the background. */
  async #syncLabel(): Promise<void> {
    await unless(["outage", "rate-limited"], this.#parts.label.sync());
  }
}
