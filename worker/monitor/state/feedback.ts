import { RpcTarget } from "cloudflare:workers";
import { type Agent, agentName, sameAgent } from "../../core/agent.ts";
import { botCommandIn } from "../../core/bots.ts";
import { answerable, entryKey, noteAnswers } from "../../core/feedback.ts";
import { unless } from "../../core/problem.ts";
import { isCovered } from "../../core/readiness.ts";
import { type Reason, refused } from "../../core/reason.ts";
import type { PullRef } from "../../core/reference.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { reasonsOf } from "../../core/status.ts";
import { replyRefusal } from "../../core/thread-guards.ts";
import { githubAsApp } from "../../durable/env.ts";
import { findDiscussion, saying } from "../../durable/pull-request/discussions.ts";
import type { Services } from "../../durable/pull-request/services.ts";
import { briefly } from "../../durable/time-limit.ts";
import { readCutBodies } from "../../github/comments.ts";
import { type FeedbackPage, feedbackPage } from "../rules/feedback-page.ts";
import type { Monitors } from "./monitors.ts";

interface Verdict {
  status: "replied" | "already-replied" | "ready" | "not-ready" | "held" | "not-monitoring" | "refused";
  reasons: Reason[];
  accepted?: Reason[];
}

const noMonitor: Verdict = {
  status: "not-monitoring",
  reasons: [{ code: "not-monitoring", detail: "You have no monitor here. Call pr_monitor start first." }],
};

/** How an agent reads feedback, answers it, and overrides readiness. */
export class Feedback extends RpcTarget {
  readonly #services: Services;
  readonly #monitors: Monitors;
  readonly #isFixing: (agent: Agent) => boolean;

  constructor(services: Services, monitors: Monitors, isFixing: (agent: Agent) => boolean) {
    super();
    this.#services = services;
    this.#monitors = monitors;
    this.#isFixing = isFixing;
  }

  /** What this shows an agent, the agent has been told of. */
  async unanswered(ref: PullRef, agent: Agent, offset: number): Promise<FeedbackPage> {
    const { env, pull } = this.#services;
    await pull.reread(ref);

    const evaluation = await pull.current(ref);
    const { entries } = feedbackPage(evaluation, offset);
    const whole = await readCutBodies(githubAsApp(env, pull.ref.repo), entries);

    // A fix job stands in for the monitors of its login.
    const speaksFor = (other: Agent): boolean =>
      this.#isFixing(agent) ? other.userId === agent.userId : sameAgent(other, agent);
    const told = this.#monitors.all().filter((monitor) => speaksFor(monitor.agent));

    for (const monitor of told) this.#monitors.noteTold(monitor.agent, entries.map(entryKey));
    if (told.length > 0) pull.reconcile();

    return feedbackPage(evaluation, offset, whole).page;
  }

  reply(ref: PullRef, agent: Agent, threadId: string | undefined, text: string): Promise<Verdict & { url?: string }> {
    const { state, pull, timeline, writes } = this.#services;

    return pull.lock.run(async (held) => {
      const evaluation = await pull.current(ref);
      const monitor = this.#monitors.find(agent);
      if (!monitor && agent.userId !== evaluation.pull.author.id && !this.#isFixing(agent)) return noMonitor;

      const { thread, feedback, unanswered } = await findDiscussion(pull, threadId);
      const refusal = botCommandIn(text) ?? (thread && replyRefusal(evaluation, agent));
      if (refusal) return refused(refusal);

      const tag = evaluation.policy.ignoreCommentTag;
      const body = text.startsWith(tag) ? text : `${tag}\n${text}`;
      const told = monitor ? [monitor] : evaluation.monitors.filter((other) => other.agent.userId === agent.userId);
      const answers = answerable(unanswered, told);
      const untold = unanswered.map(entryKey).filter((key) => !answers.includes(key));

      const { entry, repeated } = await writes.post(held, {
        agent,
        purpose: { kind: "reply" },
        content: [thread?.id, body],
        occasion: feedback.map(entryKey).filter((key) => !untold.includes(key)),
        intend: (writeId) => state.answers.set({ ...state.answers.get(), [writeId]: answers }),
        ...saying(pull.ref, thread, body),
      });

      if (!repeated) timeline.add({ kind: "replied", by: agentName(agent), detail: "Replied to feedback" });
      const reasons = reasonsOf(pull.evaluation().blockers.filter(({ code }) => code === "feedback"));
      return { status: repeated ? "already-replied" : "replied", url: entry.url, reasons };
    });
  }

  async markReady(ref: PullRef, agent: Agent): Promise<Verdict> {
    const { pull } = this.#services;
    const evaluation = await pull.current(ref, { mergeability: true });
    const monitor = this.#monitors.find(agent);
    if (!monitor) return noMonitor;

    const blockers = [...evaluation.blockers, ...evaluation.accepted].filter(({ code }) => code !== "held");
    const untold = blockers.filter((blocker) => !isCovered(blocker, monitor.told));
    if (untold.length > 0) {
      const detail = "mark_ready accepts only what you have been told of: read pr_monitor feedback, or flush, first.";
      const advice: Reason[] = untold.some(({ keys }) => keys.length > 0) ? [{ code: "not-told", detail }] : [];
      return { status: "not-ready", reasons: [...reasonsOf(untold), ...advice] };
    }

    const keys = blockers.flatMap((blocker) => blocker.keys);
    this.#accept(agent, evaluation.pull.headSha, keys);

    // The acceptance is stored, so a label write that fails now is retried in the background.
    await unless(["outage", "rate-limited"], this.#services.label.sync());
    return { status: "ready", reasons: [], accepted: reasonsOf(blockers) };
  }

  /** The hold is stored before GitHub is asked anything, and stands if GitHub does not answer. */
  async unmarkReady(ref: PullRef, agent: Agent): Promise<Verdict> {
    const { state, pull, label, timeline } = this.#services;
    pull.adopt(ref);

    state.newHold.set({ by: agent, at: Date.now() });
    timeline.add({ kind: "mark-held", by: agentName(agent), detail: "Held it back" });
    pull.reconcile();

    const syncing = Promise.all([pull.reread(ref), pull.reader.snapshot && label.sync()]).then(() => label.sync());
    await unless(["outage", "rate-limited"], briefly(syncing));
    if (state.newHold.get()) pull.reader.hint({ urgency: "soon", keepsWatched: true });

    return { status: "held", reasons: pull.reader.snapshot ? reasonsOf(pull.evaluation().blockers) : [] };
  }

  /** A hold is for the head that was just pushed, so it moves with the head until a later read has shown that one. */
  applyNewHold({ headSha, readAt }: Snapshot): void {
    const { state } = this.#services;
    const hold = state.newHold.get();
    if (!hold) return;

    this.#services.overrides.hold(headSha, hold.by);
    if (readAt >= hold.at) state.newHold.set(undefined);
    this.#monitors.noteToldReady(hold.by, false);
  }

  noteAnswers(): void {
    const { state, pull } = this.#services;

    state.answers.set(noteAnswers(pull.facts()));
  }

  #accept(agent: Agent, headSha: string, keys: string[]): void {
    const { state, pull, overrides, timeline } = this.#services;
    state.newHold.set(undefined);
    overrides.accept(headSha, keys);
    timeline.add({ kind: "mark-accepted", by: agentName(agent), detail: "Marked it ready" });

    this.#monitors.noteToldReady(agent, pull.evaluation().staysReady);
    pull.reconcile();
  }
}
