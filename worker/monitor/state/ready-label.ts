import type { Evaluation } from "../../core/evaluation.ts";
import { hasLabel, keepsLabel, type LabelChange, labelChange } from "../../core/label.ts";
import { isProblem } from "../../core/problem.ts";
import type { Snapshot } from "../../core/snapshot.ts";
import { withLabels, withoutLabel } from "../../core/snapshot-edits.ts";
import { SECOND } from "../../core/time.ts";
import { githubAsApp } from "../../durable/env.ts";
import type { Pull, PullModule } from "../../durable/pull-request/pull.ts";
import type { Cell } from "../../durable/store.ts";
import { addOwnLabel, readyLabelStyle, removeLabel } from "../../github/labels.ts";

const LONGEST_LAG = 10 * SECOND;

interface LabelState {
  /** The label that we put there, or are putting there. */
  ours?: string;
  /** The head on which we last saw it. Unset before each write of ours, so if it goes while this is set, a person took it. */
  seenOn?: string;
  due: boolean;
}

/** Keeps the ready label true. */
export class ReadyLabel implements PullModule {
  readonly #pull: Pull;
  readonly #state: Cell<LabelState>;
  #writing = false;
  /** Just after our write, a read without the label may be a lagging one, so it takes a second read. */
  #confirmLossUntil = 0;

  constructor(pull: Pull) {
    this.#pull = pull;
    this.#state = pull.objectContext.store.cell("label", { due: false });

    pull.objectContext.scheduler.add({
      name: "ready label",
      dueAt: () => (this.#state.get().due ? 0 : undefined),
      run: () => this.sync(),
    });
    pull.join(this);
  }

  keepsWatched(): boolean {
    return this.#state.get().ours !== undefined || this.#pull.reader.context?.policy.labelAll === true;
  }

  observe(snapshot: Snapshot): void {
    const { ours, seenOn } = this.#state.get();
    if (!ours || !seenOn || hasLabel({ pull: snapshot }, ours)) return;

    if (Date.now() < this.#confirmLossUntil) this.#pull.reader.hint({ urgency: "soon" });
    this.#confirmLossUntil = 0;
    if (this.#pull.reader.stale) return;

    this.#pull.records.mark.set({ kind: "held", headSha: seenOn });
    this.#state.set({ due: false });
  }

  reconcile(evaluation: Evaluation): undefined {
    if (this.#writing) return;

    const { readyLabel } = evaluation.policy;
    const adopted =
      keepsLabel(evaluation) && evaluation.staysReady && hasLabel(evaluation, readyLabel) ? readyLabel : undefined;
    const { ours = adopted, seenOn } = this.#state.get();
    const present = ours !== undefined && hasLabel(evaluation, ours);
    const due = labelChange(evaluation, ours) !== undefined;

    // While a read is awaited, a write of ours whose answer was lost may yet show.
    this.#state.set({
      ours: present || evaluation.stale ? ours : undefined,
      seenOn: present && !due ? evaluation.pull.headSha : seenOn,
      due,
    });
  }

  sync(): Promise<void> {
    return this.#pull.lock.run(async () => {
      const change = labelChange(this.#pull.evaluation(), this.#state.get().ours);

      if (change) await this.write(change);
      else this.#pull.reconcile();
    });
  }

  /** Call this only while holding the turn. */
  async write(change: LabelChange): Promise<void> {
    const { env, ref, reader } = this.#pull;
    const github = githubAsApp(env, ref.repo);
    this.#state.set({ ours: "add" in change ? change.add : change.remove, due: true });
    this.#writing = true;

    try {
      if ("add" in change) {
        await reader.write(addOwnLabel(github, ref, readyLabelStyle(change.add)), withLabels([change.add]));
        this.#confirmLossUntil = Date.now() + LONGEST_LAG;
      } else await reader.write(removeLabel(github, ref, change.remove), withoutLabel(change.remove));

      this.#pull.log("label", change);
    } catch (error) {
      // The write may have happened all the same.
      if (isProblem(error, "outage")) reader.hint({ urgency: "soon" });
      throw error;
    } finally {
      this.#writing = false;
      this.#pull.reconcile();
    }
  }
}
