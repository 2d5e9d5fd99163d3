import { enqueue, merge } from "../../../github/merge/merges.ts";
import { isProblem, Problem, unless } from "../../../problem.ts";
import type { Agent } from "../../../rules/agent.ts";
import { type Request, situationOf } from "../../../rules/gate/facts.ts";
import { changing } from "../../../rules/gate/holds.ts";
import { inspect, refusals } from "../../../rules/gate/index.ts";
import { methodOf } from "../../../rules/gate/method.ts";
import type { Reason } from "../../../rules/reason.ts";
import type { Snapshot } from "../../../rules/snapshot.ts";
import { quote } from "../../../rules/text.ts";
import type { View } from "../../../rules/view.ts";
import { githubAs, repositoryOf } from "../../env.ts";
import type { Cell } from "../../store.ts";
import type { Parts } from "../parts.ts";
import { type Result, readForDecision } from "./decision.ts";
import type { MergeRecord, Path } from "./record.ts";

/** After a lost answer, how long to wait before each look at what happened. */
const LOOKS = [250, 1000, 2000];

export interface Attempt extends Pick<Request, "method"> {
  agent: Agent;
  path: Path;
  /** What this path holds against the merge, besides the rails of every merge. */
  reasons: Reason[];
}

/** `refused` is the gate's "no"; `blocked` is GitHub's. */
export type Merge = (
  view: View,
  attempt: Attempt,
) => Promise<Result & { status: "merged" | "enqueued" | "refused" | "blocked" }>;

type Outcome = Awaited<ReturnType<Merge>>;

/** The only code that merges. It runs the gate itself, so no path can get round it. */
export class Merger {
  readonly #parts: Parts;
  readonly #record: MergeRecord;
  /** Where a merge was sent whose outcome is not known. It keeps the turn until it shows, or the lease ends. */
  readonly #unsure: Cell<Pick<Snapshot, "baseRef" | "baseSha"> | undefined>;

  constructor(parts: Parts, record: MergeRecord) {
    const { pull } = parts;
    this.#parts = parts;
    this.#record = record;
    this.#unsure = pull.ground.store.cell("merge-unsure", undefined);

    pull.ground.scheduler.add({
      name: "return merge turn",
      dueAt: () => (this.#unsure.get() && pull.reader.snapshot?.state === "merged" ? 0 : undefined),
      run: () => pull.turn.take(() => this.#returnTurn()),
    });
  }

  /** Runs `decide` during this pull request's turn to merge into its base. It must read before it judges. */
  async inTurn<T>(decide: (merge: Merge) => Promise<T>): Promise<T> {
    const { pull } = this.#parts;
    const { baseRef, number } = pull.view().pull;
    const repository = repositoryOf(pull.env, pull.ref.repo);

    if (!(await repository.mergeTurn.take(baseRef, number))) {
      throw new Problem(
        "outage",
        `Other pull requests are being merged into ${quote(baseRef)}. Try again in a moment.`,
      );
    }

    // The turn is now this decision's, which reads what became of any earlier merge.
    this.#unsure.set(undefined);

    let mergedOnto: string | undefined;
    const mergeInTurn: Merge = async (view, attempt) => {
      const rails = inspect(view, { method: attempt.method });
      const reasons = [...attempt.reasons, ...rails.flatMap((rail) => rail.reasons)];
      if (reasons.length > 0) return { status: "refused", reasons };
      if (!(await this.#stillHolds(view, attempt))) return { status: "refused", reasons: [changing] };

      this.#unsure.set({ baseRef, baseSha: view.pull.baseSha });
      const evidence = rails.map((rail) => `${rail.rail}: ${rail.evidence}`);
      const outcome = await this.#write(view, attempt, evidence);
      this.#unsure.set(undefined);

      if (outcome.status === "merged") mergedOnto = view.pull.baseSha;
      this.#record.answered();
      return outcome;
    };

    try {
      return await decide(mergeInTurn);
    } finally {
      if (!this.#unsure.get()) await repository.mergeTurn.release(baseRef, number, mergedOnto);
    }
  }

  async #returnTurn(): Promise<void> {
    const { env, ref } = this.#parts.pull;
    const sent = this.#unsure.get();
    if (!sent) return;

    await repositoryOf(env, ref.repo).mergeTurn.release(sent.baseRef, ref.number, sent.baseSha);
    this.#unsure.set(undefined);
  }

  /** Whether the turn is still ours and `judged` still true. A hint is often a late echo, so it gets one more read. */
  async #stillHolds(judged: View, attempt: Attempt, isRetry = false): Promise<boolean> {
    const { pull } = this.#parts;
    const { baseRef, baseSha, number } = judged.pull;
    if (!(await repositoryOf(pull.env, pull.ref.repo).mergeTurn.confirm(baseRef, number, baseSha))) return false;

    const view = pull.view();
    if (view.stale || pull.reader.warningDueAt !== undefined) {
      if (isRetry) return false;

      await readForDecision(pull, async () => undefined);
      return this.#stillHolds(judged, attempt, true);
    }

    // A claim waits for no turn and changes nothing on GitHub, so only the rails show it.
    return situationOf(view) === situationOf(judged) && refusals(view, { method: attempt.method }).length === 0;
  }

  async #write(view: View, { agent, path, method: asked }: Attempt, evidence: string[]): Promise<Outcome> {
    const { env, reader } = this.#parts.pull;
    const { headSha, hasQueue } = view.pull;
    const method = methodOf({ ...view, request: { method: asked } });
    const github = githubAs(env, agent);
    this.#record.intend({ agent, path, sha: headSha, method: hasQueue ? "queue" : (method ?? "merge"), evidence });

    try {
      if (hasQueue) {
        await enqueue(github, view.pull);
        reader.apply((snapshot) => ({ ...snapshot, inQueue: snapshot.state === "open" }));
        return { status: "enqueued", reasons: [], headSha };
      }

      const sha = await merge(github, view.pull, method);
      const by = { login: agent.login, id: agent.userId, bot: false };
      reader.apply((snapshot) => ({ ...snapshot, state: "merged", merge: { sha, by } }));
      return { status: "merged", reasons: [], headSha, mergeSha: sha };
    } catch (error) {
      if (!isProblem(error) || error.kind === "outage") return this.#readBack();

      this.#record.abandon();
      const passing = /base branch was modified/i.test(error.message);
      const code = passing ? changing.code : error.githubStatus === 409 ? "head-moved" : `github-${error.kind}`;
      return { status: "blocked", reasons: [{ code, detail: error.message }], headSha };
    }
  }

  /** A merge is never sent again: only a new decision, on a new read, can lead to another. */
  async #readBack(): Promise<Outcome> {
    const { pull } = this.#parts;

    for (const wait of LOOKS) {
      await scheduler.wait(wait);
      await unless(["outage", "rate-limited"], pull.reader.read());

      const done = this.#record.result();
      if (done) return done;
    }

    throw new Problem(
      "outage",
      "GitHub did not confirm the merge, and does not show it. Repeat the call to judge it afresh.",
    );
  }
}
